"""What the report says of iDeepViewLearn's predictions."""

from ...results.findings import DESCRIPTIVE, SCORES, Check, Findings, graded
from ..prediction.held_out import TABLE, class_scores


def checks(findings: Findings) -> list[Check]:
    fit = findings.fit.origin
    if TABLE in fit and fit[TABLE]["out_of_fold"].all():
        area = class_scores(fit[TABLE])["auc"]
        return [Check("Prediction", graded(area, *SCORES["auc"][1:]), f"Out of fold, the AUC is {area:.2f}.")]
    if "predictor" not in fit:
        return []
    chosen = fit["predictor"].query("chosen").iloc[0]
    evidence = (
        f"The cross-validated {chosen['metric']} is {chosen['score']:.2f}. "
        "The same folds chose the predictor's setting, so expect less of new samples."
    )
    return [Check("Prediction", DESCRIPTIVE, evidence)]
