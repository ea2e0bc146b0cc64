"""The tables that tell a user what a fit found, and how far to trust it."""

import numpy as np
import pandas as pd

from ..imputation import HeldOutScores
from .autoencoder import Summary
from .fusion import Fusion

# A group that tells less than this of a patient, in nats, has fallen back onto its prior.
MIN_INFORMATION = 0.1


def tables(
    omics: list[str], summary: Summary, fusion: Fusion, held_out: HeldOutScores
) -> dict[str, pd.DataFrame]:
    n_groups = summary.group_variance.shape[1]
    information = summary.group_information.flatten().numpy()
    columns = {
        "history": summary.history[["step", "stage", "loss", "contrastive", "reconstruction", "kl"]],
        "variance_explained": {
            "omic": omics,
            "shared": summary.shared_variance.numpy(),
            "specific": summary.specific_variance.numpy(),
            **{f"group_{g + 1}": summary.group_variance[:, g].numpy() for g in range(n_groups)},
            "weight": (fusion.omic_weights / fusion.omic_weights.sum()).numpy(),
        },
        "groups": {
            "omic": [omic for omic in omics for _ in range(n_groups)],
            "group": np.tile(np.arange(1, n_groups + 1), len(omics)),
            "n_classes": summary.group_classes.flatten().numpy(),
            "kl": information,
            "unused": information < MIN_INFORMATION,
        },
        "imputation": {
            "omic": omics,
            "n_held_out": held_out.n_held_out,
            "r2_omic_hidden": held_out.omic_hidden,
            "r2_entries_hidden": held_out.entries_hidden,
        },
    }
    return {name: pd.DataFrame(table, copy=True) for name, table in columns.items()}
