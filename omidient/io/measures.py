"""Tables with several measures for each sample, in columns such as "LFQ intensity P1" or "P1_TPM"."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterable
from dataclasses import replace

from ..cohort import quoted
from ..wording import Argument, InputError, Option
from .cells import Table, plain, tidy
from .choices import FEATURES_IN_ROWS, SAMPLES_IN_ROWS, Choices, report
from .numbers import is_number
from .omic_table import Layout
from .portals import proteomics, sequencing

# In order of preference.
QUANTITIES = (
    *proteomics.INTENSITIES,
    *sequencing.QUANTITIES,
    *proteomics.COUNTS,
    *proteomics.AREAS,
    "AVG Beta",
    "AVG Signal",
)
_OTHERS = (*proteomics.OTHER_MEASURES, "Detection Pval", "Detection P value")
_NO_SAMPLE = re.compile(r"combined|total|sum(med)?|mean|average|median|max|reference|peptides", re.IGNORECASE)


def choose(
    table: Table, offered: Collection[str], choices: Choices, usual: Iterable[str] = QUANTITIES
) -> str:
    """Return the measure of `offered` that the user has named, or else the usual one, and say so."""
    by_key = {plain(name): name for name in offered}
    wanted = [choices.measure] if choices.measure else [*usual, *(offered if len(offered) == 1 else ())]
    chosen = next((by_key[plain(name)] for name in wanted if plain(name) in by_key), None)
    if chosen is None:
        fault = f"has no measure {choices.measure!r}" if choices.measure else "has several measures"
        raise InputError(
            f"{table.path} {fault}. Name one of {quoted(offered, most=20)} in ", Option("measure"), "."
        )
    if others := [name for name in offered if name != chosen]:
        report(
            table.path,
            f"reading {chosen!r}; ",
            Argument("measure"),
            f" chooses {quoted(others, most=8)} instead.",
        )
    return chosen


def is_quantity(name: str) -> bool:
    return plain(name) in map(plain, QUANTITIES)


def zero_is_missing(table: Table, measure: str) -> bool:
    return proteomics.is_own_measure(table, measure) and plain(measure) in map(plain, proteomics.INTENSITIES)


def split(names: Iterable[str], also: str | None = None) -> dict[str, dict[int, str]]:
    """For each measure that opens or ends some of `names`, the sample of each such column.

    >>> split(["id", "Intensity", "Intensity a", "a MaxLFQ Intensity", "b.1_TPM"])
    {'Intensity': {2: 'a'}, 'MaxLFQ Intensity': {3: 'a'}, 'TPM': {4: 'b.1'}}
    """
    known = {plain(name): name for name in (*([also] if also and plain(also) else []), *QUANTITIES, *_OTHERS)}
    spelt = sorted(known.values(), key=len, reverse=True)
    any_ = "|".join(r"[\W_]*".join(re.findall(r"[^\W_]+", name)) for name in spelt)
    pattern = re.compile(rf"(?:{any_})\W*|({any_})[\W_]+(.+)|(.+?)[\W_]+({any_})\W*", re.IGNORECASE)
    found: dict[str, dict[int, str]] = defaultdict(dict)
    for i, name in enumerate(names):
        if len(name) < 500 and (match := pattern.fullmatch(name)) and match.lastindex:
            measure, sample = match[1] or match[4], match[2] or match[3]
            if not _NO_SAMPLE.fullmatch(sample) and plain(measure) in known:
                found[known[plain(measure)]][i] = sample
    return dict(found)


def one_measure(table: Table, choices: Choices) -> Layout | None:
    """Keep one measure's columns, named by sample, after the columns that belong to no sample."""
    of_samples = not choices.known_samples.isdisjoint(map(tidy, table.glimpse(0)))
    if not choices.measure and (of_samples or choices.orientation == SAMPLES_IN_ROWS):
        return None
    if not split([*table.header[:200], *table.header[200:][-200:]], choices.measure):
        return None
    found = split(table.header, choices.measure)
    offered = [name for name in found if name not in _OTHERS or plain(name) == plain(choices.measure or "")]
    if not offered:
        return _without_companions(table, found)
    best = choices.measure or next(name for name in QUANTITIES if name in offered)
    samples = next((found[name] for name in offered if plain(name) == plain(best)), found[offered[0]])
    mentions = re.compile(rf"(?<![^\W_])(?:{'|'.join(map(re.escape, samples.values()))})(?![^\W_])")
    related = {i for columns in found.values() for i, sample in columns.items() if mentions.search(sample)}
    related |= {i for i, name in enumerate(table.header) if i and mentions.search(name)}
    described = [i for i in range(len(table.header)) if i not in related]
    certain = bool(choices.measure) or proteomics.is_own_measure(table, best)
    # Elsewhere "count" or "area" may just be a part of some features' or samples' names.
    n_numeric = sum(any(map(is_number, table.glimpse(i))) for i in described[1:])
    likely = len(related) >= max(2 * len(samples), n_numeric + 1) and not "".join(samples.values()).isdigit()
    if not described or not (certain or (likely and choices.known_samples.isdisjoint(table.header))):
        return None
    measure = choose(table, offered, choices)
    samples = proteomics.true_samples(found[measure])
    described = proteomics.id_first(table, [i for i in described if i not in samples])
    kept = table.select([*described, *samples], [*(table.header[i] for i in described), *samples.values()])
    if proteomics.is_protein_table(table) and not table.least:
        # MaxQuant leaves out empty cells at the end of a line, which come after all measures.
        kept = replace(kept, least=table.positions[max(samples)] + 1)
    zeros = zero_is_missing(table, measure)
    return Layout(kept, FEATURES_IN_ROWS, len(described), zero_is_missing=zeros, tentative=not certain)


def _without_companions(table: Table, found: dict[str, dict[int, str]]) -> Layout | None:
    """Leave out a column such as "P1 Detection Pval" beside "P1"."""
    names = set(table.header)
    idle = {i: name for name, columns in found.items() for i, sample in columns.items() if sample in names}
    if not idle:
        return None
    report(
        table.path,
        f"left out each sample's {quoted(set(idle.values()))}; ",
        Argument("measure"),
        " reads it.",
    )
    return Layout(table.select([i for i in range(len(table.header)) if i not in idle]), FEATURES_IN_ROWS)
