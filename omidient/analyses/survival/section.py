"""How far the report trusts a difference in survival."""

import pandas as pd

from ...results import Result
from ...results.findings import DESCRIPTIVE, SCORES, WEAK, Check, Findings, graded
from .tables import drifting_terms

EVENTS_PER_TERM = 10


def checks(findings: Findings, survival: Result) -> list[Check]:
    n_events, fewest = survival["groups"]["n_events"].sum(), survival["groups"]["n_events"].min()
    concordance = survival["concordance"].set_index("model")["concordance"].get("groups", float("nan"))
    evidence = f"It rests on {n_events:,.0f} events, and one group has {fewest:,.0f}."
    if pd.notna(concordance):
        evidence += f" The groups' cross-validated concordance is {concordance:.2f}, where 0.5 is chance."
    if drifting := drifting_terms(survival):
        names = ", ".join("the subtypes" if name == findings.subtypes else f"“{name}”" for name in drifting)
        evidence += f" Hazards are not proportional for {names}: those ratios are averages over time."
    enough = n_events >= EVENTS_PER_TERM * len(survival["cox"])
    verdict = graded(concordance, *SCORES["concordance"][1:]) if enough else WEAK
    return [Check("Differences in survival", DESCRIPTIVE if findings.fit.has_seen() else verdict, evidence)]
