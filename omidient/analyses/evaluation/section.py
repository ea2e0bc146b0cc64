"""What the report says of the agreement with known labels."""

import pandas as pd

from ...cohort import as_classes, sample_column
from ...results import Result
from ...results.findings import DESCRIPTIVE, WEAK, Check, Findings, graded
from ...results.sampling import chosen_rows
from ...stats.pvalues import FDR
from .permutation import agreement_table
from .verb import MOST_SAMPLES


def scores(findings: Findings, result: Result) -> pd.DataFrame:
    """Beside subtypes, the scores of clusters must be theirs, not those of the evaluation's k-means."""
    if not findings.subtypes:
        return result["scores"]
    mdata, seed = findings.mdata, result.params["random_state"]
    labels, subtypes = (
        as_classes(sample_column(mdata, c)).codes.astype(int)
        for c in (result.params["labels"], findings.subtypes)
    )
    rows = chosen_rows(mdata.obs_names, (labels >= 0) & (subtypes >= 0), MOST_SAMPLES, seed, "The agreement")
    own = agreement_table(
        labels[rows], subtypes[rows], findings.fit.subjects[rows], result.params["n_permutations"], seed
    )
    return pd.concat([own, result["scores"]]).drop_duplicates("metric")


def checks(findings: Findings, result: Result, scores: pd.DataFrame) -> list[Check]:
    nmi, accuracy = (scores[scores["metric"] == name].iloc[0] for name in ("nmi", "knn_accuracy"))
    gain = (accuracy["value"] - accuracy["chance"]) / (1 - accuracy["chance"])
    evidence = (
        f"A sample's neighbours give its label {accuracy['value']:.0%} of the time in cross-validation, "
        f"against {accuracy['chance']:.0%} by chance. NMI is {nmi['value']:.2f}."
    )
    verdict, labels = graded(gain, 0.2, 0.6) if accuracy["pvalue"] <= FDR else WEAK, result.params["labels"]
    if findings.fit.has_seen():
        verdict = DESCRIPTIVE
    elif findings.fit.has_seen([labels], or_kept=True):
        verdict, evidence = DESCRIPTIVE, f"{evidence} The batch correction saw these labels."
    return [Check(f"Agreement with “{labels}”", verdict, evidence)]
