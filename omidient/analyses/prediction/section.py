"""What the report says of class probabilities."""

from ...models.prediction.held_out import TABLE, class_scores
from ...results.findings import Findings


def scores(findings: Findings) -> dict[str, float] | None:
    if TABLE not in findings.fit:
        return None
    table = findings.fit[TABLE]
    return class_scores(table) | {"n": table["observed"].sum(), "new": not table["out_of_fold"].all()}
