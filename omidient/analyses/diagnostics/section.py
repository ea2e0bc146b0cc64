"""How far the report trusts a cohort of this size, and the filling in of its omics."""

from ...results.findings import SCORES, WEAK, Check, Findings, graded

FEW_SAMPLES = 50


def checks(findings: Findings) -> list[Check]:
    found, fit = [], findings.fit
    if (n := findings.mdata.n_obs) < FEW_SAMPLES:
        found.append(
            Check("Cohort size", WEAK, f"With {n} samples, a few of them can change any result here.")
        )
    if "imputation" in fit and len(r2 := fit["imputation"].set_index("omic")["r2_omic_hidden"].dropna()):
        evidence = (
            f"On held-out samples, R² runs from {r2.min():z.2f} ({r2.idxmin()}) to {r2.max():.2f} "
            f"({r2.idxmax()}). At 0, a filled value is no better than the mean."
        )
        found.append(Check("Filling in an absent omic", graded(r2.min(), *SCORES["r2"][1:]), evidence))
    return found
