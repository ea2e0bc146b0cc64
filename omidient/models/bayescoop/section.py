"""What the report says of BayesCOOP's predictions."""

import pandas as pd

from ...results.findings import SCORES, Check, Findings, graded


def checks(findings: Findings) -> list[Check]:
    summary = findings.fit.origin["summary"].iloc[0]
    name, *bounds = SCORES[summary["metric"]]
    evidence = f"Out of fold, the {name} for “{summary['outcome']}” is {summary['score']:.2f}."
    if pd.notna(summary.get("coverage")):
        what = "sets of classes" if "set_size" in summary else "intervals"
        evidence += f" The 95% {what} hold {summary['coverage']:.0%} of the true values."
    if "added_value" in findings.fit.origin.tables:
        added = findings.fit.origin["added_value"].iloc[0]
        below = " to chance" if added["with_omics"] - added["gain"] > added["covariates"] + 1e-9 else ""
        evidence += (
            f" The covariates alone reach {added['covariates']:.2f},"
            f" and the omics add {added['gain']:.2f}{below}"
            f" (95% interval {added['lower']:.2f} to {added['upper']:.2f})."
        )
    return [Check("Prediction", graded(summary["score"], *bounds), evidence)]


def largest_effects(findings: Findings) -> list[str]:
    sizes = pd.concat(findings.fit.feature_tables)["mean"].abs()
    return [feature for _, feature in sizes[sizes > 0].nlargest(5).index]
