"""From the content of a model file of an earlier format to today's."""

from dataclasses import asdict
from typing import Any

from ..cohort.blanks import Blanks
from .bayescoop.migration import upgrade as upgrade_bayescoop
from .omidient.migration import upgrade as upgrade_omidient


def upgraded(content: dict[str, Any]) -> dict[str, Any]:
    if "supervision" not in content:
        content["supervision"] = _supervision(content["state"])
    content = {"knowledge": {"expected": {}, "shortfall": None}, "subtypes": None} | content
    content["schema"] = {"batch": "", "batches": []} | content["schema"]
    for omic in content["schema"]["omics"].values():
        omic.setdefault("blanks", asdict(Blanks()))
    if "projection" in content["state"].get("network", {}).get("fusion", ()):
        upgrade_omidient(content["state"])
    if "predictor" in content["state"]:
        content["state"] = {"calibration": None, "taught": None} | content["state"]
    if "question" in content["state"] and "calibration" in content["state"]:
        upgrade_bayescoop(content["state"])
    return content


def _supervision(state: dict[str, Any]) -> dict[str, Any] | None:
    """Before format 3, BayesCOOP named its outcome, and iDeepViewLearn's search did not."""
    if "question" in state:
        return {"outcome": state["question"]["outcome"], "digests": None}
    return (
        {"outcome": [""], "digests": None}
        if {"predictor", "search"} <= set(state.get("tables", ()))
        else None
    )
