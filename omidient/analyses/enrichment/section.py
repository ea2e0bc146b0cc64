"""How far the pathways can be trusted."""

from ...results import Result
from ...results.findings import DESCRIPTIVE, FAIR, Check
from .terms import ACROSS_SAMPLES


def checks(result: Result) -> list[Check]:
    if ACROSS_SAMPLES not in result["terms"]:
        evidence = (
            "This test took genes to be independent, which they are not, so its p-values are too small."
        )
        return [Check("Pathways", DESCRIPTIVE, evidence)]
    evidence = (
        "A set counts only if it stands out among the genes and also across the samples, so random "
        "dimensions seldom get one. Where a subtype or dimension was learnt from these genes, its sets say "
        "what it consists of, not that it is real."
    )
    return [Check("Pathways", FAIR, evidence)]
