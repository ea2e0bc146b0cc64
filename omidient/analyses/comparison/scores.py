"""The results of all trials, as tables."""

from itertools import permutations, product

import numpy as np
import pandas as pd

from ...cohort import Outcome
from .measures import METRICS, label_scores, likeness
from .trials import Trial


def agreement_table(trials: dict[str, list[Trial]], folds: list[np.ndarray]) -> pd.DataFrame:
    """A row for each pair of methods. A method agrees with itself as far as it is stable between folds."""
    rows = []
    for method, other in product(trials, repeat=2):
        pairs = permutations(range(len(folds)), 2) if method == other else enumerate(range(len(folds)))
        # Fold i's samples are new to fit i, so learning labels by heart cannot pass for stability.
        values = [likeness(trials[method][i], trials[other][j], folds[i]) for i, j in pairs]
        known = method != other or trials[method][0].held_out
        rows.append((method, other, pd.Series(values).mean() if known else np.nan))
    return pd.DataFrame(rows, columns=["method", "other", "agreement"])


def score_table(
    trials: dict[str, list[Trial]],
    folds: list[np.ndarray],
    agreement: pd.DataFrame,
    outcome: Outcome | None,
    seed: int,
) -> pd.DataFrame:
    rows = []
    for method, own in trials.items():
        agreements = agreement[agreement["method"] == method].set_index("other")["agreement"]
        row = {
            "method": method,
            "supervised": own[0].predictions is not None,
            "n_dimensions": own[0].latent.shape[1],
            "stability": agreements[method],
            "agreement": agreements.drop(method).mean(),
            # The first fit also waits for imports and compilation.
            "seconds": np.median([trial.seconds for trial in own]),
        }
        if not all(first.held_out for first, *_ in trials.values()):
            row["held_out"] = own[0].held_out
        if outcome is not None:
            pairs = zip(own, folds, strict=True)
            scores = pd.DataFrame([label_scores(trial, outcome, tested, seed) for trial, tested in pairs])
            row |= {"metric": METRICS[outcome.kind], **scores.mean(), "standard_error": scores["score"].sem()}
        rows.append(row)
    return pd.DataFrame(rows)
