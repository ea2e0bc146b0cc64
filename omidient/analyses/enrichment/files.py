"""Gene sets from GMT files and term-gene tables."""

import gzip
from collections.abc import Mapping
from pathlib import Path

import pandas as pd

from ...cohort import quoted
from ...genes.ids import as_text, to_entrez
from ...io.cells import read_cells
from .gene_sets import GeneSets

# Column names in order of preference; the later ones are those of msigdbr and decoupler.
ROLES = {
    "term": ("term", "gs_name", "pathway", "geneset", "source"),
    "gene": ("gene", "gene_symbol", "symbol", "genesymbol", "entrez", "entrez_gene", "ncbi_gene", "target"),
    "name": ("name", "description", "gs_description"),
}


def read_gene_sets(path: Path) -> GeneSets:
    if path.name.lower().endswith((".gmt", ".gmt.gz", ".gmt.txt")):
        return _read_gmt(path)
    table = read_cells(path)
    # Term-gene files often have no header, and then their first row was taken for one.
    if 2 <= table.shape[1] <= 3 and (table.columns[0] in set(table.iloc[:, 0]) or _is_gene(table.columns[1])):
        table = pd.DataFrame([table.columns, *table.to_numpy()])
    return from_table(table.mask(table == "NA"), path.name)


def _is_gene(name: str) -> bool:
    return to_entrez(name, aliases=False) is not None


def named_columns(table: pd.DataFrame, roles: Mapping[str, tuple[str, ...]]) -> dict[str, pd.Series]:
    """The column that plays each role, if any has one of its names in any case."""
    columns = {str(name).strip().lower(): column for name, column in table.items()}
    found = {role: [name for name in names if name in columns] for role, names in roles.items()}
    return {role: columns[names[0]] for role, names in found.items() if names}


def from_table(table: pd.DataFrame, source: str) -> GeneSets:
    """Columns are found by name; failing that they are term, gene and name, in clusterProfiler's order."""
    terms, genes, names = map(named_columns(table, ROLES).get, ROLES)
    if terms is None or genes is None:
        # R's write.csv puts row numbers in a column without a name.
        columns = [column for name, column in table.items() if name != ""]
        if not 2 <= len(columns) <= 3:
            raise ValueError(
                f"Cannot tell the terms and genes among the columns of {source}: {quoted(table.columns)}. "
                "Give a row to each term and gene, and name those columns 'term' and 'gene'; a GMT file's "
                "name ends in .gmt."
            )
        terms, genes, *rest = columns
        names = rest[0] if rest else None
    named = {} if names is None else {t: n for t, n in zip(as_text(terms), as_text(names), strict=True) if n}
    return GeneSets.from_pairs(terms, genes, named, source)


def _read_gmt(path: Path) -> GeneSets:
    sets: dict[str, list[str]] = {}
    names = {}
    with (gzip.open if path.suffix == ".gz" else open)(path, "rt", encoding="utf-8-sig") as file:
        lines = [line.rstrip().split("\t") for line in file]
    for number, cells in enumerate(lines, 1):
        if not any(cells) or cells[0].startswith("#"):
            continue
        if len(cells) < 2:
            raise ValueError(
                f"{path}, line {number} ({cells[0][:40]!r}) is not a gene set. A GMT line holds a name, a "
                "description and the genes, separated by tabs."
            )
        term, description, *genes = (cell.strip().strip('"') for cell in cells)
        if term in sets:
            raise ValueError(
                f"{path}, line {number}: a second gene set is named {term!r}. Rename one of them."
            )
        sets[term] = genes
        # MSigDB puts a link there, and others a placeholder.
        if description.lower() != "na" and not description.startswith("http"):
            names[term] = description
    return GeneSets.from_mapping(sets, names, path.name)
