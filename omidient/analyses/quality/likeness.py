"""Three measures of how well each sample of one omic goes with each sample of another.

Each is a matrix: samples of the first omic x samples of the second. A row is scored by what was learnt
without it, so a wrong label cannot vouch for itself.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.optimize import isotonic_regression

from .profiles import Profiles, unit_rows

N_FOLDS = 6
MOST_COMPONENTS, MOST_CANONICAL = 60, 30
MOST_LINKS = 500
# The z-score from which two features that share no gene are taken to be linked.
LINKED = 4.0
# Few samples cannot tell a link among many features from chance.
FEATURES_PER_SAMPLE = 6


@dataclass(frozen=True)
class Pair:
    first: Profiles
    second: Profiles
    seed: int

    @cached_property
    def shared(self) -> tuple[np.ndarray, np.ndarray]:
        """Where the samples that have both omics stand in each."""
        return np.intersect1d(self.first.rows, self.second.rows, return_indices=True)[1:]

    @cached_property
    def folds(self) -> list[tuple[np.ndarray, np.ndarray]]:
        """For each fold: the rows of the first omic that it scores, and a mask of the shared among them."""
        rng = np.random.default_rng(self.seed)
        fold = np.arange(len(self.first.rows)) % N_FOLDS
        fold[self.shared[0]] = rng.permutation(len(self.shared[0])) % N_FOLDS
        return [(np.flatnonzero(fold == k), fold[self.shared[0]] == k) for k in range(N_FOLDS)]

    @cached_property
    def same_genes(self) -> tuple[np.ndarray, np.ndarray]:
        """Features of the first and of the second omic that are of one gene."""
        distinct = np.flatnonzero(~self.first.genes.duplicated())
        found = self.first.genes[distinct].get_indexer(self.second.genes)
        return distinct[found[found >= 0]], np.flatnonzero(found >= 0)

    def measures(self) -> np.ndarray:
        return np.stack([self.by_neighbours(), self.by_components(), self.by_links()])

    def by_neighbours(self) -> np.ndarray:
        """Whether the two samples resemble the same other patients."""
        a, b = self.shared
        return unit_rows(self.first.neighbours[:, a]) @ unit_rows(self.second.neighbours[:, b]).T

    def by_components(self) -> np.ndarray:
        """The Gaussian log likelihood ratio of canonical variates x and y, with held-out correlations r.

        sum_k r_k (x_k y_k - r_k (x_k^2 + y_k^2) / 2) / (1 - r_k^2), up to a constant.
        """
        a, b = self.shared
        first, second = (_components(omic, len(a)) for omic in (self.first, self.second))
        variates, cross = [], first[a].T @ second[b]
        for _, held in self.folds:
            left, _, right = np.linalg.svd(cross - first[a[held]].T @ second[b[held]], full_matrices=False)
            x, y = first @ left[:, :MOST_CANONICAL], second @ right[:MOST_CANONICAL].T
            variates.append((x / x.std(axis=0), y / y.std(axis=0)))
        folds = list(zip(self.folds, variates, strict=True))
        x, y = (
            np.concatenate([both[side][self.shared[side][held]] for (_, held), both in folds])
            for side in (0, 1)
        )
        r = np.einsum("ik,ik->i", unit_rows(x.T), unit_rows(y.T))
        r = isotonic_regression(r, increasing=False).x.clip(0, 0.98).astype(np.float32)
        weight, likeness = r / (1 - r**2), np.empty((len(first), len(second)), np.float32)
        for (rows, _), (x, y) in folds:
            own = (x[rows] ** 2 @ (weight * r))[:, None] + y**2 @ (weight * r)
            likeness[rows] = (x[rows] * weight) @ y.T - own / 2
        return likeness

    def by_links(self) -> np.ndarray:
        """The cosine over pairs of features that go together, such as a gene's RNA and its copy number."""
        a, b = self.shared
        first, second = self.first.whitened, self.second.whitened
        x, y = first[a], second[b]
        searched, genes = slice(FEATURES_PER_SAMPLE * len(a)), self.same_genes
        cross, products = x[:, searched].T @ y[:, searched], x[:, genes[0]] * y[:, genes[1]]
        likeness = np.empty((len(first), len(second)), np.float32)
        for rows, held in self.folds:
            n, learnt = int((~held).sum()), x[held, searched].T @ y[held, searched]
            np.subtract(cross, learnt, out=learnt)
            left, right, r = _links(learnt, genes, products[~held].mean(axis=0), n)
            weight = _shared_out(r / (1 - r**2), x[~held][:, left], y[~held][:, right])
            root = np.sqrt(np.abs(weight))
            ours = unit_rows(first[rows][:, left] * (root * np.sign(weight)))
            likeness[rows] = ours @ unit_rows(second[:, right] * root).T
        return likeness

    def by_genes(self) -> np.ndarray:
        """The cosine over the features of one gene. It learns nothing from the labels."""
        left, right = self.same_genes
        return unit_rows(self.first.whitened[:, left]) @ unit_rows(self.second.whitened[:, right]).T


def _components(omic: Profiles, n_shared: int) -> np.ndarray:
    """Leading components, shrunk by sqrt(e / (e + mean e)), which makes the canonical analysis a ridge."""
    rank = min(MOST_COMPONENTS, n_shared // 2)
    values, vectors = omic.spectrum[0][:rank], omic.spectrum[1][:, :rank]
    return vectors * np.sqrt(values / (values + values.mean()))


def _links(
    cross: np.ndarray, genes: tuple[np.ndarray, np.ndarray], gene_r: np.ndarray, n: int
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The strongest links: of one gene, or each feature of the first omic with its best in the second."""
    left, right = np.arange(cross.shape[0]), np.abs(cross).argmax(axis=1)
    r = cross[left, right] / n
    # A link that was searched for counts only as far as it passes chance.
    r = r / (1 + np.exp(-4 * (np.abs(r) * n**0.5 - LINKED).clip(-10)))
    left, right, r = np.append(genes[0], left), np.append(genes[1], right), np.append(gene_r, r)
    distinct = np.unique(np.column_stack([left, right]) @ [1 << 20, 1], return_index=True)[1]
    best = distinct[np.argsort(-np.abs(r[distinct]), kind="stable")[:MOST_LINKS]]
    return left[best], right[best], r[best].clip(-0.9, 0.9).astype(np.float32)


def _shared_out(weight: np.ndarray, x: np.ndarray, y: np.ndarray) -> np.ndarray:
    """Links that say the same, as those of a chromosome arm do, share one weight.

    Between strangers, the products x_g y_g have the covariance R = cov(x) * cov(y). w^2 / (R w) is one step
    towards the best weights, R^-1 w.
    """
    echo = ((x.T @ x) * (y.T @ y)) @ weight / len(x) ** 2
    return weight / np.maximum(1, echo * weight / np.maximum(weight**2, 1e-12))
