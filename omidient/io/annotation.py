"""Telling annotation from measurements: columns that describe features, and rows that describe samples."""

import re
from collections import Counter
from collections.abc import Collection
from itertools import chain, takewhile

import numpy as np
import pandas as pd

from .cells import Table
from .choices import Choices
from .numbers import holds_words, is_number, is_text


def _names(pattern: str) -> re.Pattern[str]:
    """A space in `pattern` stands for any punctuation, or none."""
    return re.compile(rf"[\W_]*+(?:{pattern})[\W_]*+".replace(" ", r"[\W_]*+"), re.IGNORECASE)


ENTREZ = _names("entrez( gene)?( id)?")
# Names of annotation, whichever way round a table is. No gene has one of them.
_OF_FEATURES = _names(
    r"entrez( gene)?( id)?|(gene|locus|transcript|taxonomy) ids?|chr|chrom|chromosome|start|end|strand"
    r"|position|genomic coordinate|description|cytoband|gene (symbols?|names?)|genes"
    r"|(gene|protein|sequence|transcript|effective|eff|exonic)? lengths?"
    r"|(n|no|nr|num|number)?( of)? (all |unique |razor |razor unique |proteotypic )?"
    r"(sequences|peptides|psms?|precursors|spectra)|(n|no|nr|num|number)( of)? (proteins|exons|probes)"
    r"|(sequence|percent) coverage|mol(ecular)? weight( kda)?|mw kda|precursor charge|proteotypic"
    r"|(protein|top peptide) probability|max pep prob|reference intensity|[pq] value|detection p val(ue)?"
    r"|(pg|eg|pep)\.(?-i:[A-Z][a-z])\w+|reverse|(potential )?contaminant|only identified by site"
)
# Beside samples these are annotation too, but beside features they could be features, as the gene GC is.
_BESIDE_SAMPLES = _names(
    r"index|gc( content)?|width|mw|(calc )?pi|mass|(row )?(id|m z|retention time)|rt|charge|score"
    r"|pep|coverage|fdr|padj|adj p val|lod|pos|map info"
    r"|(base |row )?(mean|median|average|sd|variance)|ave expr|log2? (fc|fold change)"
)
_OF_SAMPLES = _names(
    r"(sample |tmt |tumou?r )?(batch|plate|plex|channel|group|class|type|label|stage|grade|purity)( id)?"
    r"|age\b.*|age_.*|sex|gender|condition|subtype|treatment|response|replicate|time point"
    r"|(run|injection) order|lib(rary)? size|total (reads|counts)|rin|(patient|subject)( id)?"
)
_STATISTIC = re.compile(r"log(2|10)|\bms[12]\b|top ?3", re.IGNORECASE)
# A word, other than those that samples are numbered with.
_WORD = re.compile(r"(?<![A-Za-z])(?!(?i:normal|tumo|control|ctrl|sample|patient|case))[A-Za-z][a-z]{3,}")
_LIST_OF_NUMBERS = re.compile(r"\d+(;\d+)+")


def describes_features(name: str) -> bool:
    return bool(_OF_FEATURES.fullmatch(name))


def is_no_measure(name: str) -> bool:
    return describes_features(name) or bool(_BESIDE_SAMPLES.fullmatch(name) or _OF_SAMPLES.fullmatch(name))


def describing_columns(table: Table, choices: Choices) -> list[int]:
    """Find the columns that hold no values: well-known annotations, and those of text alone."""

    def holds_text(i: int) -> bool:
        # One cell has to do for most columns of a very wide table.
        if is_number(table.first_rows[-1].cells[i]) and len(table.header) > 1000:
            return False
        cells = table.glimpse(i)
        return holds_words(cells) or (";" in "".join(cells) and any(map(_LIST_OF_NUMBERS.fullmatch, cells)))

    by_name = "numbers" not in choices.verbatim
    columns = enumerate(table.header if table.first_rows else ())
    return [i for i, name in columns if (by_name and _OF_FEATURES.fullmatch(name)) or holds_text(i)]


def count_note_rows(table: Table, n_described: int, choices: Choices) -> int:
    """Count the rows under the header that describe its columns: those down to the last one of words."""
    count = 0
    for i, row in enumerate(table.first_rows[:-1], start=1):
        cells = row.cells[n_described : n_described + 100]
        words = [cell for cell in cells if is_text(cell) and not cell.startswith(("<", ">"))]
        named = row.cells[0] in choices.annotation
        # A line of units has no name, and pandas puts the name of the ids under a header of several lines.
        bare = not row.cells[0] or (0 < count == i - 1 and row.n_filled == 1)
        if (words or bare) and (named or not any(map(is_number, cells))):
            count = i
        elif not named and not _OF_SAMPLES.fullmatch(row.cells[0]):
            break
    return count


def among_samples(ids: pd.Index, values: np.ndarray, known: Collection[str], choices: Choices) -> np.ndarray:
    """Flag the columns of a features x samples matrix that describe the features.

    Such a column has a telling name. Or it stands at an edge, is named unlike the samples, and either has
    values unlike theirs or is alone in being absent from `known`, the ids of all other tables.
    """
    if "numbers" in choices.verbatim:
        return np.zeros(len(ids), bool)
    shared = ids.isin(known)
    flagged = np.array([bool(_BESIDE_SAMPLES.fullmatch(name)) for name in ids]) & ~shared
    numbered = shared | [bool(re.search(r"\d", name)) and not _STATISTIC.search(name) for name in ids]
    words = [set(_WORD.findall(name)) for name in ids]
    n_uses = Counter(word for own in words for word in own)
    typical = shared | (numbered & [all(n_uses[word] > 2 for word in own) for own in words])
    if typical.sum() >= 3:
        everything = range(len(ids))
        ends = (takewhile(lambda i: not typical[i], way) for way in (everything, everything[::-1]))
        edges = list(chain(*ends))
        # Samples may well be named by a word, as cell lines are; then many are, and not only at an edge.
        alone = shared[numbered].mean() >= 0.9 and len(edges) == (~typical).sum() <= typical.sum() / 4
        samples = values[:5000, np.flatnonzero(typical)[:30]]
        flagged[[i for i in edges if (alone and not numbered[i]) or _unlike(values[:5000, i], samples)]] = (
            True
        )
    return flagged & ~flagged.all()


def _unlike(column: np.ndarray, samples: np.ndarray) -> bool:
    """Whether a column is distributed as none of the samples is."""
    pooled, own = np.sort(samples[np.isfinite(samples)]), column[np.isfinite(column)]
    if len(own) < 10 or len(pooled) < 10:
        return False
    if (own % 1 == 0).all() and (pooled % 1 != 0).mean() > 0.5:
        return True
    grid = pooled[:: 1 + len(pooled) // 200]
    expected = pooled.searchsorted(grid, "right") / len(pooled)

    def distance(values: np.ndarray) -> float:
        """Kolmogorov and Smirnov's: the greatest gap between two cumulative distributions."""
        values = np.sort(values[np.isfinite(values)])
        return abs(values.searchsorted(grid, "right") / len(values) - expected).max() if len(values) else 0

    return distance(own) > max(0.4, 1.5 * np.quantile([distance(sample) for sample in samples.T], 0.9))


def among_features(ids: pd.Index, choices: Choices) -> np.ndarray:
    """Flag the features that describe the samples, such as a row of batches above the genes."""
    flagged = np.zeros(len(ids), bool)
    if "numbers" not in choices.verbatim:
        edges = {*range(len(ids))[:20], *range(len(ids))[-20:]}
        found = [i for i in edges if _OF_SAMPLES.fullmatch(ids[i])]
        if 0 in found and len(ids) > 40:
            # What stands between such rows at the top is of their kind.
            found = [*{*found, *range(max(i for i in found if i < 20))}]
        # Where there are many, clinical variables are the omic.
        flagged[found] = 4 * len(found) <= len(ids)
    return flagged | ids.isin(choices.annotation) if choices.annotation else flagged
