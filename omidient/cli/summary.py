"""What a command prints."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd
from mudata import MuData

import omidient as om

from .. import registry
from ..results import Fit, Result
from ..results.findings import Findings
from ..wording import NotApplicableError
from .spelling import Shell

_HEADINGS = {
    "n_samples": "samples",
    "n_features": "features",
    "r2_omic_hidden": "R2, omic hidden",
    "r2_entries_hidden": "R2, entries hidden",
}


def top_of(table: pd.DataFrame, most: int = 15) -> str:
    """The first rows, or of many tests the best, without columns of long text such as lists of genes."""
    top = table
    if "pvalue" in table and len(table) > most:
        # Without p-values, the statistic decides.
        top = table.sort_values("statistic", key=np.abs, ascending=False) if "statistic" in table else table
        top = top.sort_values("pvalue", kind="stable")
    top = top.head(most)
    short = [all(len(str(cell)) <= 100 for cell in cells) for _, cells in top.items()]
    shown = top.loc[:, short].to_string(index=False, float_format="{:.3g}".format, na_rep="-")
    return shown + (f"\nand {len(table) - most:,} more rows\n" if len(table) > most else "\n")


def of_fit(fit: Fit) -> str:
    table, note = fit["omics"][["omic", "n_samples", "n_features", "scale"]], ""
    if "variance_explained" in fit:
        table = table.merge(fit["variance_explained"][["omic", "weight"]], on="omic")
    if "imputation" in fit:
        table = table.merge(fit["imputation"][["omic", "r2_omic_hidden", "r2_entries_hidden"]], on="omic")
        note = "R2 is of imputation on held-out samples: 1 is perfect, 0 no better than the mean.\n"
    shown = table.rename(columns=_HEADINGS).to_string(index=False, float_format="{:.2f}".format, na_rep="-")
    return f"{shown}\n{note}" + "".join(
        f"\n{top_of(fit[name])}" for name in registry.methods()[fit.method].printed
    )


def of_analyses(findings: Findings) -> str:
    return "\n".join(
        f"{entry.name} ({name}):\n{top_of(result[name])}"
        for entry in registry.analyses().values()
        for name in entry.printed
        if (result := findings[entry.result]) and len(result[name])
    )


def of_samples(mdata: MuData, selection: Mapping[str, Any]) -> str:
    """All that `om.pp.sample_qc` finds, and how much it could."""
    try:
        problems = om.pp.sample_qc(mdata, **selection, key_added=(key := "omidient_check"))
    except NotApplicableError as reason:
        return Shell().spell(reason)
    omics = Result.read(mdata, "sample_qc", "", key)["omics"]
    shares = ", ".join(f"{row['omic']} {row['power']:.0%}" for row in omics.to_dict("records"))
    found = problems.fillna({"sample": "-", "partner": "-"}).to_string(
        index=False, float_format="{:.3g}".format, na_rep="-"
    )
    verdict = f"Look at these samples:\n{found}" if len(problems) else "No sample stands out."
    return f"{verdict}\nThe share of swaps that would show: {shares}."


def agreement_with_pam50(mdata: MuData, use_rep: str, seed: int) -> str:
    subtypes, evaluated = mdata.obs["subtype"], Result.find(mdata, "evaluate", use_rep)
    if evaluated and evaluated.params["labels"] == "subtype":
        nmi = evaluated["scores"].set_index("metric").at["nmi", "value"]
    else:
        from ..evaluation import cluster_scores

        nmi = cluster_scores(np.asarray(mdata.obsm[use_rep]), subtypes.to_numpy(), random_state=seed)["nmi"]
    k = subtypes.nunique()
    return f"NMI against PAM50: {nmi:.3f} (k-means on the joint latent, k = {k}; the fit saw no labels)"
