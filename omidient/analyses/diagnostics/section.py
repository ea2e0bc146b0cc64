"""How far the report trusts a cohort of this size, and the filling in of its omics."""

from ...cohort import Cohort
from ...cohort.blanks import describe_blanks
from ...results.findings import SCORES, WEAK, Check, Findings, graded

FEW_SAMPLES = 50


def checks(findings: Findings) -> list[Check]:
    found, fit = [], findings.fit
    if (n := fit.subjects.max() + 1) < FEW_SAMPLES:
        unit = "samples" if n == findings.mdata.n_obs else "patients"
        found.append(
            Check(
                "Cohort size",
                WEAK,
                f"With {n} {unit}, a few of them can change any result here.",
            )
        )
    if "imputation" in fit and len(r2 := fit["imputation"].set_index("omic")["r2_omic_hidden"].dropna()):
        evidence = (
            f"On held-out samples, R² runs from {r2.min():z.2f} ({r2.idxmin()}) to {r2.max():.2f} "
            f"({r2.idxmax()}). At 0, a filled value is no better than the mean."
        )
        found.append(Check("Filling in an absent omic", graded(r2.min(), *SCORES["r2"][1:]), evidence))
    return found


def decisions(findings: Findings) -> list[str]:
    """What was made of missing codes, failed assays and repeated samples."""
    fit, subjects = findings.fit, findings.fit.known_subjects
    cohort = Cohort(findings.mdata.obs_names, {name: fit.omic(name) for name in fit.omics})
    return [*describe_blanks(cohort).values()] + (
        [str(subjects.describe().parts[0])] if subjects.source else []
    )
