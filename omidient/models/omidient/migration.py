"""The default recipe's state in model files of formats 1 and 2, as a special case of today's."""

from typing import Any

import numpy as np


def upgrade(state: dict[str, Any]) -> None:
    """Those fits have one batch, guess no absent omic, leave the components out and keep rows of length 1."""
    network, fusion = state["network"], state["network"]["fusion"]
    n_omics, n_components, n_shared = network["shared"]["direct"].shape
    on_shared, on_groups = np.split(fusion["projection"], [n_shared])

    def zeros(*shape: int) -> np.ndarray:
        return np.zeros((n_omics, *shape), np.float32)

    for reduction in network["reductions"]:
        reduction["centres"], reduction["patterns"] = reduction["centre"][None], reduction["loadings"]
        reduction["weights"] = np.ones(len(reduction["loadings"]), np.float32)
    network["completion"] = {"readers": zeros(n_components, 1), "patterns": zeros(1, n_components)}
    network["fusion"] = {
        "code_weights": fusion["omic_weights"][:, None, None],
        "group_centres": fusion["group_centres"].reshape(n_omics, 1, -1),
        "on_shared": on_shared,
        "on_groups": on_groups.reshape(n_omics, -1, on_shared.shape[1]),
        "on_components": zeros(n_components, on_shared.shape[1]),
        "shared_softness": 0.0,
        "joint_softness": 0.0,
    }
    state["summary"]["contribution"] = fusion["omic_weights"]
    # Loadings and reproducibility need the training data, which a file lacks.
    state["factors"] = None
    # So do intervals.
    state["held_out"]["tails"] = [np.full(4, np.nan, np.float32) for _ in range(n_omics)]
    state["imputer"] = state["imputer"] | {"ties": None, "whole": state["imputer"]}
