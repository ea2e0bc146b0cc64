"""The table that links dimensions to clinical variables and pathways."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from mudata import MuData

from ...cohort import as_names, quoted
from ...plotting.columns import in_order, ordered
from ...results import DEFAULT_LATENT, Result
from ...stats.pvalues import FDR
from ..enrichment.tables import best_terms, ranked_terms

MAX_COLUMNS = 32


def associations(
    mdata: MuData,
    *,
    enrichment: pd.DataFrame | None = None,
    dimensions: Sequence[str] | None = None,
    n_variables: int = 30,
    n_pathways: int = 12,
    use_rep: str = DEFAULT_LATENT,
    key: str | None = None,
) -> pd.DataFrame:
    """A row for each tested cell of the association map.

    Columns: `section`, `row`, `block`, `dimension`, `score` (sign x -log10 p), `signed`, `padj`, and a `note`
    on what is significant but not shown.
    """
    tests = Result.read(mdata, "associate", use_rep, key)["associations"]
    columns = tests.drop_duplicates("dimension").set_index("dimension")
    if enrichment is None and (stored := Result.find(mdata, "enrichment", use_rep)) and not stored.changed:
        enrichment = stored.tables.get("dimension_terms", stored["terms"])
    terms = None if enrichment is None else ranked_terms(enrichment)
    names = as_names(dimensions) or _usual_columns(tests, terms, use_rep)
    if unknown := [name for name in names if name not in columns.index]:
        raise ValueError(f"No dimension {quoted(unknown)}. The dimensions are {quoted(columns.index, 10)}.")
    signed = (tests["kind"] == "dimension") & ~_several_levels(tests)
    strongest = tests.groupby("variable", observed=True)["pvalue"].min().nsmallest(n_variables).index
    clinical = tests.assign(section="Clinical", row=tests["variable"], signed=signed)
    cells = [clinical[clinical["variable"].isin(strongest)]]
    if terms is not None:
        best = best_terms(terms[terms["dimension"].isin(names)], n_pathways, n_pathways)
        cells += [best.assign(section="Pathways", signed=True)] if len(best) else []
    table = pd.concat(cells).loc[lambda table: table["dimension"].isin(names)]
    keys = table["dimension"].map(columns["key"]).astype(str)
    table = table.assign(
        score=np.where(table["effect"] < 0, 1, -1) * np.log10(table["pvalue"]),
        dimension=pd.Categorical(table["dimension"], names),
        block=keys.str.removeprefix(f"{use_rep}_").replace(use_rep, "latent"),
    )
    blocks = in_order(table.sort_values("dimension")["block"]).categories
    table = ordered(table, "section", "row").assign(block=pd.Categorical(table["block"], blocks))
    note = _left_out(table, clinical, terms)
    return table[["section", "row", "block", "dimension", "score", "signed", "padj"]].assign(note=note)


def _usual_columns(tests: pd.DataFrame, terms: pd.DataFrame | None, use_rep: str) -> list[str]:
    """The latent's dimensions, and each Dirichlet group as a whole; of too many, the most clearly linked."""
    columns = tests.drop_duplicates("dimension").set_index("dimension")
    own = (columns["kind"] == "dimension") & (columns["key"] == use_rep)
    names = columns.index[own | (columns["kind"] == "group")]
    if terms is not None:
        enriched = columns.index[columns.index.isin(terms["dimension"])]
        names = enriched if len(enriched) and not names.isin(enriched).all() else names
    links = pd.concat([table[["dimension", "padj"]] for table in (tests, terms) if table is not None])
    best = links.groupby("dimension", observed=True)["padj"].min().reindex(names).fillna(1)
    return list(names[names.isin(best.nsmallest(MAX_COLUMNS).index)])


def _left_out(shown: pd.DataFrame, clinical: pd.DataFrame, terms: pd.DataFrame | None) -> str:
    """A sentence that counts the rows and columns with a significant test that the map does not show."""
    clinical, counts, linked = clinical[clinical["kind"] != "subtype"], {}, set()
    for noun, section, tests in [("variable", "Clinical", clinical), ("pathway", "Pathways", terms)]:
        if tests is not None:
            # The terms of subtypes belong to another plot.
            found = tests[(tests["padj"] <= FDR) & tests["dimension"].isin(clinical["dimension"])]
            counts[noun] = len(set(found["row"]) - set(shown.loc[shown["section"] == section, "row"]))
            linked |= set(found["dimension"])
    counts["dimension"] = len(linked - set(shown["dimension"]))
    parts = [f"{count:,} more {noun}{'s' * (count > 1)}" for noun, count in counts.items() if count]
    return f"Significant but not shown: {', '.join(parts)}." if parts else ""


def _several_levels(tests: pd.DataFrame) -> pd.Series:
    """Tests of three or more classes, which have no direction. With two, `level` is always the second."""
    levels = tests["level"].astype(str).mask(lambda level: level == "")
    return levels.groupby(tests["variable"], observed=True).transform("nunique") > 1
