"""From the evidence for each number of subtypes to one number."""

import numpy as np
import pandas as pd
from sklearn.metrics import pairwise_distances

from .gaps import Borders
from .stability import Candidate
from .verdicts import DISSOLVES, DISTINCT, fewest_members, verdicts

# The weights of the score. They were chosen on nine real cohorts, and confirmed on eight others.
SILHOUETTE, DIP, COARSENESS, EACH_SUBTYPE = 0.5, 0.05, 1.5, 0.02
# Against the silhouette of a firm k: that of a finer k which is about as compact, or clearly more so.
AS_COMPACT, MORE_COMPACT = 0.8, 1.1
# The overlap of a dip that a flat gradient does not show.
DEEP_DIP = 0.65
# With fewer samples for each subtype, a k is chosen only if none of its subtypes dissolves.
AMPLE = 8


def evidence_table(
    points: np.ndarray, candidates: dict[int, Candidate], borders: dict[int, Borders]
) -> pd.DataFrame:
    """A row for each k. It is `firm` if every subtype is distinct."""
    distances = pairwise_distances(points - points.mean(axis=0))
    table = pd.DataFrame(
        {
            "k": k,
            "stability": found.stability,
            "null_stability": found.null_stability,
            "weakest": found.jaccard.min(),
            "overlap": borders[k].overlap.max(),
            "silhouette": _silhouette(distances, found),
            "smallest": found.sizes.min(),
            "n_distinct": np.sum(verdicts(found.sizes, found.jaccard, borders[k].has_gap) == DISTINCT),
            "n_with_dip": np.sum(verdicts(found.sizes, found.jaccard, borders[k].has_dip) == DISTINCT),
        }
        for k, found in candidates.items()
    )
    # The silhouette's own level depends on the latent's width.
    compactness = table["silhouette"] / max(table["silhouette"].max(), 1e-9)
    # A coarse cut is stable even without clusters, and each further subtype is one more to explain.
    cost = COARSENESS / table["k"] + EACH_SUBTYPE * table["k"]
    score = table["stability"] + SILHOUETTE * compactness + DIP * table["n_with_dip"] - cost
    return table.assign(firm=table["n_distinct"] == table["k"], score=score)


def best_k(evidence: pd.DataFrame, n_samples: int) -> int:
    """The k with the highest score, of those that neither merge distinct subtypes nor merely slice them."""
    table = evidence.set_index("k", drop=False)
    k, silhouette = table["k"], table["silhouette"]
    allowed = (table["smallest"] >= fewest_members(n_samples)) & ~table["by_sex"]
    allowed &= (k <= max(2, n_samples // AMPLE)) | (table["weakest"] >= DISSOLVES)
    # Small subtypes within a firm one may have too few members to prove their gaps.
    least = AS_COMPACT * silhouette[k[table["firm"]].max()] if table["firm"].any() else 0
    nearly_firm = (table["n_with_dip"] == k) & (table["overlap"] < DEEP_DIP) & (silhouette > least)
    if (parted := table["firm"] | nearly_firm).any():
        finest = k[parted].max()
        # A cut through a gradient within a subtype is stable too, but loosens it and opens no dip.
        dips = (table["n_with_dip"] > finest + 1) & (silhouette > AS_COMPACT * silhouette[finest])
        allowed &= (k > finest) & (dips | (silhouette > MORE_COMPACT * silhouette[finest]))
        allowed[finest] = True
    return int(k.iloc[np.where(allowed, table["score"], -np.inf).argmax()])


def _silhouette(distances: np.ndarray, found: Candidate) -> float:
    """scikit-learn's `silhouette_score`, in one product instead of a pass over the rows for each k."""
    members, sizes = np.eye(len(found.sizes), dtype=bool)[found.labels], found.sizes
    means = distances @ members / np.maximum(sizes - members, 1)
    own, other = means[members], np.where(members | (sizes == 0), np.inf, means).min(axis=1)
    widths = (other - own) / np.maximum(own, other).clip(1e-300)
    return float(np.where(sizes[found.labels] > 1, widths, 0).mean())
