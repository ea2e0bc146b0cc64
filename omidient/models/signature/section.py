"""What the report says of a signature's predictions."""

from ...results.findings import SCORES, Check, Findings, graded


def checks(findings: Findings) -> list[Check]:
    summary = findings.fit.origin["summary"].iloc[0]
    name, *bounds = SCORES[summary["metric"]]
    evidence = (
        f"In held-out training samples, the {name} for “{summary['outcome']}” is {summary['score']:.2f}. "
        f"With all features it is {summary['score_of_all']:.2f}."
    )
    return [Check("Prediction", graded(summary["score"], *bounds), evidence)]
