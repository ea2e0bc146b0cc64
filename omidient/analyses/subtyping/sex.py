"""Sex, read from the omics, and the latent without it: it would double every subtype."""

import re

import numpy as np
from scipy.optimize import linear_sum_assignment
from scipy.spatial.distance import pdist, squareform
from sklearn.metrics import pairwise_distances

from ...cohort import Omic, Scaler
from ...cohort.recognition import TRANSFORMS
from ...stats.kmeans import k_means
from .omics import Sketch
from .stability import N_STARTS, SEED

# Well expressed genes of the Y chromosome, in human and mouse: symbols, Entrez numbers and Ensembl ids.
Y_GENES = """
    RPS4Y1 6192 ENSG00000129824  DDX3Y 8653 ENSG00000067048  KDM5D 8284 ENSG00000012817
    EIF1AY 9086 ENSG00000198692  USP9Y 8287 ENSG00000114374  UTY 7404 ENSG00000183878
    ZFY 7544 ENSG00000067646  NLGN4Y 22829 ENSG00000165246  TXLNGY 246126 ENSG00000131002
    EIF2S3Y ENSMUSG00000069049 ENSMUSG00000069045 ENSMUSG00000056673 ENSMUSG00000068457
"""
Y_GENE = re.compile(rf"(?:^|[\W_])(?:{'|'.join(Y_GENES.split())})(?:$|[\W_])", re.IGNORECASE)
# The share of a variable's variance that lies between its two groups: 0.64 if it is Gaussian, 0.75 if flat.
TWO_GROUPS = 0.8
LEAST_OF_SEX = 3
# An inactive X is methylated at some 2% of an array's probes, and the rest of the omic takes no notice.
LEAST_PROBES, MOST_PROBES, N_TRIES = 5, 0.08, 8
# The share of the matched pairs that must differ in the same way.
LEAST_ALIGNED = 0.8
MOST_CLUSTERS, SAMPLES_PER_CLUSTER = 8, 10


def from_y_genes(omic: Omic, kind: str | None) -> np.ndarray | None:
    """1 for a male, 0 for a female and NaN without the omic; None unless its Y genes show two groups."""
    genes = omic.select(np.flatnonzero([bool(Y_GENE.search(name)) for name in omic.features])).sorted()
    if not genes.shape[1]:
        return None
    values = genes.take(omic.present).values
    # The depth of counts cannot be told from these few genes.
    scores = Scaler.learn(
        values, "log" if kind == "counts" else "linear" if kind in TRANSFORMS else kind
    ).standardise(values)
    male = _upper_group(np.nan_to_num(scores).mean(axis=1))
    return None if male is None else _for_all(male, omic.present)


def from_methylation(sketch: Sketch) -> np.ndarray | None:
    """The same from X inactivation: a few probes that are all higher in one large part of the cohort."""
    scores = sketch.scores / sketch.scores.std(axis=0).clip(1e-6)
    squares = np.square(scores)
    skew, kurtosis = (squares * scores).mean(axis=0), np.square(squares).mean(axis=0)
    # Pearson's inequality, kurtosis >= skew^2 + 1, is an equality for a variable with two values.
    blur = np.where(squares.any(axis=0), kurtosis - skew**2 - 1, np.inf)
    for _ in range(N_TRIES):
        if blur.min() > 1 or (female := _upper_group(scores[:, blur.argmin()])) is None:
            break
        r = (female - female.mean()) / female.std() @ scores / len(scores)
        carriers, moved = np.abs(r) > 0.8, np.abs(r) > max(0.3, 3 / np.sqrt(len(scores)))
        if carriers.sum() >= LEAST_PROBES and moved.mean() < MOST_PROBES and np.mean(r[carriers] > 0) >= 0.8:
            return _for_all(~female, sketch.present)
        blur[blur.argmin()] = blur[carriers] = np.inf
    return None


def without_sex(points: np.ndarray, male: np.ndarray) -> np.ndarray:
    """`points`, flattened along the line that parts the sexes; the same array if none does.

    The sexes' means also differ by their mix of subtypes, so like is compared with like: first in matched
    pairs of a man and a woman, then within clusters.
    """
    known, is_male = points[~np.isnan(male)], male[~np.isnan(male)]
    men, women = known[is_male == 1], known[is_male == 0]
    if min(len(men), len(women)) < LEAST_OF_SEX:
        return points
    pairs = linear_sum_assignment(pairwise_distances(men, women))
    steps = men[pairs[0]] - women[pairs[1]]
    lengths = np.linalg.norm(steps, axis=1)
    # Where the subtypes differ in their mix of sexes, the longer steps join two subtypes.
    steps = steps[lengths <= np.median(lengths)]
    axis = steps.mean(axis=0)
    if np.mean(steps @ axis > 0) < LEAST_ALIGNED:
        return points
    n_clusters = min(MOST_CLUSTERS, 1 + len(known) // SAMPLES_PER_CLUSTER)
    clusters = k_means(_flattened(known, axis), n_clusters, N_STARTS, np.random.default_rng(SEED))
    # The least-squares slope on sex, with an intercept for each cluster.
    surplus = is_male - (np.bincount(clusters, is_male) / np.maximum(np.bincount(clusters), 1))[clusters]
    return _flattened(points, surplus @ known if surplus.any() else axis)


def parted_by_sex(latent: np.ndarray, flattened: np.ndarray, labels: np.ndarray, k: int) -> np.ndarray:
    """Which subtypes differ from another mostly in sex. A bent latent keeps a trace of it when flattened."""
    members = np.eye(k)[labels].T
    weights = members / np.maximum(members.sum(axis=1, keepdims=True), 1)
    return squareform(pdist(weights @ latent) > 2 * pdist(weights @ flattened)).any(axis=1)


def _flattened(points: np.ndarray, axis: np.ndarray) -> np.ndarray:
    return points - np.outer((points - points.mean(axis=0)) @ axis, axis) / (axis @ axis)


def _upper_group(values: np.ndarray) -> np.ndarray | None:
    """Which values lie above the best cut (Otsu's); None if that does not leave two clear groups."""
    ordered, n = np.sort(values - values.mean()), len(values)
    below = np.arange(1, n)
    between = np.square(ordered.cumsum()[:-1]) * n / (below * (n - below))
    if n < 2 * LEAST_OF_SEX or between.max() <= TWO_GROUPS * np.square(ordered).sum():
        return None
    upper = values - values.mean() > ordered[between.argmax()]
    return upper if min(upper.sum(), (~upper).sum()) >= LEAST_OF_SEX else None


def _for_all(male: np.ndarray, present: np.ndarray) -> np.ndarray:
    known = np.full(len(present), np.nan)
    known[present] = male
    return known
