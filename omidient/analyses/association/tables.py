"""The table that links dimensions to clinical variables and pathways."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from mudata import MuData

from ...cohort import as_names, quoted
from ...plotting.columns import in_order, ordered
from ...results import DEFAULT_LATENT, Result
from ..enrichment.tables import best_terms, ranked_terms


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

    Columns: `section`, `row`, `block`, `dimension`, `score` (sign x -log10 p), `signed`, `padj`.
    """
    tests = Result.read(mdata, "associate", use_rep, key)["associations"]
    columns = tests.drop_duplicates("dimension").set_index("dimension")
    names, terms = list(columns.index[columns["kind"] == "dimension"]), None
    if enrichment is None and (stored := Result.find(mdata, "enrichment", use_rep)) and not stored.changed:
        enrichment = stored.tables.get("dimension_terms", stored["terms"])
    if enrichment is not None:
        terms = ranked_terms(enrichment)
        enriched = columns.index[columns.index.isin(terms["dimension"])]
        names = list(enriched) if len(enriched) and not set(names) <= set(enriched) else names
    names = as_names(dimensions) or names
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
    return table[["section", "row", "block", "dimension", "score", "signed", "padj"]]


def _several_levels(tests: pd.DataFrame) -> pd.Series:
    """Tests of three or more classes, which have no direction. With two, `level` is always the second."""
    levels = tests["level"].astype(str).mask(lambda level: level == "")
    return levels.groupby(tests["variable"], observed=True).transform("nunique") > 1
