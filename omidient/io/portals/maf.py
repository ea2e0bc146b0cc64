"""MAF files list variants; an omic says of each gene and sample whether the protein is altered."""

import re
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import replace

from ...cohort import quoted
from ..cells import Table, tidy
from ..choices import FEATURES_IN_ROWS, Choices, report
from ..lines import Line
from ..omic_table import Layout
from ..values import require_size

_COLUMNS = ("Hugo_Symbol", "Tumor_Sample_Barcode", "Variant_Classification")
_ALTERS_PROTEIN = re.compile(
    r"(missense|nonsense|nonstop)_mutation|(frame_shift|in_frame)_(del|ins)|splice_site|translation_start_site",
    re.IGNORECASE,
)


def is_maf(table: Table) -> bool:
    return all(table.find(name) is not None for name in _COLUMNS)


def require_maf(table: Table) -> None:
    if not is_maf(table):
        raise ValueError(f"{table.path} should be a MAF file, with the columns {quoted(_COLUMNS)}.")


def layout(table: Table, choices: Choices) -> Layout | None:
    return mutated_genes([(table, "")], choices) if is_maf(table) else None


def mutated_genes(tables: Iterable[tuple[Table, str]], choices: Choices) -> Layout:
    """Join `tables`. One that has at most one sample may come with a name for it."""
    samples: dict[str, None] = {}
    carriers = defaultdict(set)
    for table, name in tables:
        genes = _altered_genes(table, choices)
        if name and len(genes) <= 1:
            genes = {name: next(iter(genes.values()), [])}
        elif not genes:
            report(table.path, "left out, as it lists no variant and so names no sample.")
        for sample, altered in genes.items():
            samples[sample] = None
            for gene in altered:
                carriers[gene].add(sample)
    if not carriers:
        raise ValueError(
            f"{table.path} lists no variant that alters a protein, such as a 'Missense_Mutation'."
        )
    require_size(table.path, len(samples) * len(carriers))
    report(table.path, "it lists variants. A gene is 1 where one alters its protein, else 0.")
    rows = (
        Line(number, [gene, *("1" if sample in mutated else "0" for sample in samples)])
        for number, (gene, mutated) in enumerate(carriers.items())
    )
    return Layout(
        table.holding([choices.feature_column or _COLUMNS[0], *samples], rows), FEATURES_IN_ROWS, 1, 0
    )


def _altered_genes(table: Table, choices: Choices) -> dict[str, list[str]]:
    """The genes of each sample that was sequenced."""
    genes: dict[str, list[str]] = {}
    for line in table.notes:
        key, _, listed = " ".join(line.cells).partition(":")
        genes |= {sample: [] for sample in listed.split() if key == "#sequenced_samples"}
    require_maf(table)
    names = (choices.feature_column or _COLUMNS[0], choices.sample_column or _COLUMNS[1], _COLUMNS[2])
    columns = list(map(table.require, names, ("feature_column", "sample_column", "measure")))
    # Many programs leave out a line's trailing empty cells.
    for line in replace(table, least=1 + max(table.positions[i] for i in columns)).select(columns).rows:
        gene, sample, effect = map(tidy, line.cells)
        if not sample:
            raise ValueError(f"{table.path}, line {line.number} names no sample; was the file cut short?")
        altered = genes.setdefault(sample, [])
        if _ALTERS_PROTEIN.fullmatch(effect) and gene not in ("", "Unknown"):
            altered.append(gene)
    return genes
