"""What the report says of BayesCOOP's predictions."""

import pandas as pd

from ...results.findings import SCORES, Check, Findings, graded


def checks(findings: Findings) -> list[Check]:
    summary = findings.fit.origin["summary"].iloc[0]
    name, *bounds = SCORES[summary["metric"]]
    evidence = f"Out of fold, the {name} for “{summary['outcome']}” is {summary['score']:.2f}."
    if pd.notna(summary.get("coverage")):
        evidence += f" The 95% intervals hold {summary['coverage']:.0%} of the true values."
    return [Check("Prediction", graded(summary["score"], *bounds), evidence)]


def largest_effects(findings: Findings) -> list[str]:
    sizes = pd.concat(findings.fit.feature_tables)["mean"].abs()
    return [feature for _, feature in sizes[sizes > 0].nlargest(5).index]
