"""Long tables, which have a line for each sample and feature."""

from dataclasses import replace

from ..wording import Argument, InputError
from . import annotation, measures
from .cells import Table, tidy
from .choices import FEATURES_IN_ROWS, Choices, report
from .lines import Line
from .numbers import MISSING_NUMBER, holds_words, is_number, is_text
from .omic_table import Layout
from .portals import proteomics
from .values import not_a_number, require_size

# Column names, in order of preference.
_SAMPLES = (
    *("sample id", "sample", "sample name", "sample barcode", "aliquot", *proteomics.RUNS),
    *("patient id", "patient", "subject id", "subject", "case id", "barcode", "colname"),
)
_FEATURES = (
    *(*proteomics.PROTEINS, "feature id", "feature", "Hugo Symbol", "gene id", "gene", "gene symbol"),
    *("gene name", "symbol", "transcript id", "probe id", "probe", "miRNA id", "miRNA", "metabolite"),
    *("compound", "analyte", "marker", "assay", "rowname"),
)
# What pandas and R call the former columns, which may be features or samples.
_MELTED = ("variable", "name")
_VALUES = (*measures.QUANTITIES, "value", "expression", "NPX", "beta", "concentration")
# Without telling names, a long table is known by its shape only if it is this narrow.
_MOST_UNNAMED_COLUMNS = 6


def as_wide(table: Table, choices: Choices) -> Layout | None:
    """Return the matrix that a long table lists, or None if the table is not long."""
    narrow = len(table.header) <= _MOST_UNNAMED_COLUMNS
    sample = _column(table, choices.sample_column, "sample_column", (*_SAMPLES, "id") if narrow else _SAMPLES)
    feature = _column(table, choices.feature_column, "feature_column", (*_FEATURES, *_MELTED))
    named = sample is not None and feature is not None and sample != feature
    if not named and not narrow:
        return None
    columns = range(len(table.header))
    words = [i for i in columns if holds_words(table.glimpse(i))]
    keys = list(dict.fromkeys(i for i in (sample, feature, *words) if i is not None))[:2]
    numeric = [i for i in columns if i not in (*keys, *words) and table.header[i]]
    if len(keys) < 2 or not numeric:
        return None
    told = choices.sample_column and choices.feature_column
    if not told and not _lists_pairs(table, keys, evident=named and table.find(*_VALUES) in numeric):
        return None
    if sample is None and feature is not None:
        keys.reverse()
    filled = [i for i in numeric if any(map(is_number, table.glimpse(i)))] or numeric
    offered = [table.header[i] for i in filled if not annotation.is_no_measure(table.header[i])]
    measure = measures.choose(table, offered or [table.header[i] for i in numeric], choices, _VALUES)
    layout = pivot(table, keys[0], keys[1], table.header.index(measure), choices)
    oriented = told or table.find(*_SAMPLES, *_FEATURES) in keys
    zeros = measures.zero_is_missing(table, measure)
    return replace(layout, orientation=FEATURES_IN_ROWS if oriented else None, zero_is_missing=zeros)


def names_samples(table: Table) -> bool:
    return table.find(*_SAMPLES) is not None


def _lists_pairs(table: Table, keys: list[int], *, evident: bool) -> bool:
    """Whether two columns name each line together. In a matrix, one of them would do so alone."""
    distinct = [len(set(cells)) == len(cells) for cells in map(table.glimpse, keys)]
    if evident and table.find("id") != keys[0]:
        return not all(distinct) or len(table.first_rows) < 3
    if all(distinct):
        return False
    rows = table.read_all()
    pairs = {(row.cells[keys[0]], row.cells[keys[1]]) for row in rows}
    repeated = all(1.5 * len(set(ids)) <= len(rows) for ids in zip(*pairs, strict=True))
    return repeated and 2 * len(pairs) >= len(rows)


def _column(table: Table, given: str | None, option: str, usual: tuple[str, ...]) -> int | None:
    return table.require(given, option) if given else table.find(*usual)


def pivot(table: Table, sample: int, feature: int, value: int, choices: Choices) -> Layout:
    """Give each feature a row and each sample a column; what the table does not list is missing."""
    header, notes = (
        table.header,
        (*_FEATURES, "Entrez Gene Id", "Genes", "PG.Genes", "UniProt", "OlinkID"),
    )
    others = {table.find(name) for name in (*notes, *proteomics.FLAGS)} - {sample, feature, value}
    described = [feature, *sorted(i for i in others if i is not None)]
    # Genes may share a symbol, or lack one.
    entrez = next((i for i in described if annotation.ENTREZ.fullmatch(header[i])), feature)
    samples: dict[str, None] = {}
    features: dict[tuple[str, str], tuple[Line, dict[str, str]]] = {}
    for row in table.rows:
        name, cell = tidy(row.cells[sample]), row.cells[value].strip()
        if not name and not features and not is_number(cell):
            # A line of units under the header.
            continue
        if not name:
            raise ValueError(f"{table.path}, line {row.number} names no sample. Give it one, or delete it.")
        if is_text(cell):
            raise not_a_number(table, row, value)
        samples[name] = None
        _, cells = features.setdefault((tidy(row.cells[feature]), row.cells[entrez].strip()), (row, {}))
        # A report of precursors repeats its protein's quantity.
        if cell.lower() in MISSING_NUMBER or name in choices.exclude or cells.setdefault(name, cell) == cell:
            continue
        raise InputError(
            f"{table.path}, line {row.number}: sample {name!r} has a second value for "
            f"{row.cells[feature]!r}. Name the columns that tell such lines apart in ",
            *(Argument("sample_column"), " and ", Argument("feature_column")),
            *(", or leave the sample out with ", Argument("exclude"), "."),
        )
    require_size(table.path, len(samples) * len(features))
    report(
        table.path,
        f"a long table, with the {header[value]!r} of each {header[sample]!r} and {header[feature]!r}; ",
        *(Argument("sample_column"), " and ", Argument("feature_column"), " name other columns."),
    )
    rows = (
        Line(first.number, [*(first.cells[i] for i in described), *(cells.get(name, "") for name in samples)])
        for first, cells in features.values()
    )
    wide = table.holding([*(header[i] for i in described), *samples], rows)
    return Layout(wide, FEATURES_IN_ROWS, len(described), n_note_rows=0, skip_nameless=True)
