"""The clinical variables that a latent is linked to."""

import pandas as pd

from ...results import Result
from ...results.findings import DESCRIPTIVE, FAIR, Check, Findings
from ...results.latent import describe
from ...stats.pvalues import FDR

N_LEADING = 12


def links(result: Result) -> pd.DataFrame:
    """A row for each variable, strongest first: its best `dimension`, `padj`, `n_linked`, `subtype_padj`."""
    tests = result["associations"].astype({"variable": str, "dimension": str})
    dimensions = tests[tests["kind"] != "subtype"].dropna(subset="pvalue")
    best = dimensions.sort_values("pvalue", kind="stable").drop_duplicates("variable")
    by_subtype = tests[tests["kind"] == "subtype"].set_index("variable")["padj"]
    n_linked = (dimensions["padj"] <= FDR).groupby(dimensions["variable"]).sum()
    names = best["variable"]
    return best.assign(
        name=("“" + names + "”").mask(best["type"] == "survival", "survival"),
        n_linked=names.map(n_linked),
        subtype_padj=names.map(by_subtype),
    )


def leading_dimensions(findings: Findings, result: Result) -> list[str]:
    """Columns that fit on the page: the latent's first dimensions, then each Dirichlet group as a whole."""
    tests = result["associations"]
    groups = tests.loc[tests["kind"] == "group", "dimension"].unique()
    return [*describe(findings.mdata, findings.use_rep)["dimension"][:N_LEADING], *groups]


def checks(findings: Findings) -> list[Check]:
    if findings.fit.has_seen():
        evidence = "The fit saw its outcome, so links to that outcome, or to what goes with it, are circular."
        return [Check("Clinical links", DESCRIPTIVE, evidence)]
    evidence = (
        "The false discovery rate holds within each variable, not across them. Nothing is adjusted for "
        "confounders, and a link to a site, plate or date points to a batch effect."
    )
    return [Check("Clinical links", FAIR, evidence)]
