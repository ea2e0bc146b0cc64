"""From the state of a model that had a sparse part alone, and one column, to today's."""

from typing import Any

import numpy as np


def upgrade(state: dict[str, Any]) -> None:
    for block in state["terms"]:
        block["centre"] = block["softness"] = np.zeros(len(block["columns"]))
    state["question"]["learnt"] = [1] if state["question"]["kind"] == "binary" else []
    # The second column of the effects is their mean.
    state["coefficients"], state["marks"] = (
        state["effects"][None, None, :, 1].copy(),
        np.zeros(len(state["effects"]), int),
    )
    state |= {"calibrations": [state.pop("calibration")], "classes": None, "baseline": None}
