"""Four measures of how well each sample of one omic goes with each sample of another.

Each is a matrix: samples of the first omic x samples of the second. A row is scored by what was learnt
without it, so a wrong label cannot vouch for itself.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.optimize import isotonic_regression
from scipy.special import expit

from .profiles import MOST_FEATURES, Profiles, unit_columns, unit_rows

# Features of the first omic, features of the second, and their correlations.
Links = tuple[np.ndarray, np.ndarray, np.ndarray]

N_FOLDS = 6
MOST_COMPONENTS, MOST_CANONICAL = 60, 30
MOST_LINKS, MOST_TARGETS = 400, 250
# The z-score from which two features that share no gene are taken to be linked.
LINKED = 4.0
# Few samples cannot tell a link among many features from chance.
FEATURES_PER_SAMPLE = 6


@dataclass(frozen=True)
class Pair:
    """Two omics, the broader first."""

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
        return np.stack([self.by_neighbours(), self.by_components(), self.by_links(), self.by_regression()])

    def by_neighbours(self) -> np.ndarray:
        """Whether the two samples resemble the same other patients."""
        a, b = self.shared
        return unit_rows(self.first.neighbours[:, a]) @ unit_rows(self.second.neighbours[:, b]).T

    def by_components(self) -> np.ndarray:
        """The likelihood ratio of the canonical variates of the omics' leading components."""
        a, b = self.shared
        first, second = (_components(omic, len(a)) for omic in (self.first, self.second))
        variates, cross = [], first[a].T @ second[b]
        for _, held in self.folds:
            left, _, right = np.linalg.svd(cross - first[a[held]].T @ second[b[held]], full_matrices=False)
            variates.append((first @ left[:, :MOST_CANONICAL], second @ right[:MOST_CANONICAL].T))
        return self._gaussian(variates)

    def by_regression(self) -> np.ndarray:
        """The likelihood ratio of the second omic's components, as linked features of the first tell them.

        The expression of an arm's genes tells its copy number. With feature x_g = A_g t + noise, the
        components t are estimated as x A (I + A'A)^-1.
        """
        a, b = self.shared
        first, targets = self.first.whitened[:, : FEATURES_PER_SAMPLE * len(a)], self.second.normal
        targets = targets[:, :: -(-targets.shape[1] // MOST_TARGETS)]
        components = self.second.spectrum[1][:, :MOST_CANONICAL]
        loadings, variates = targets.T @ components / len(targets) ** 0.5, []
        for n, cross in self._learnt(first[a], targets[b]):
            left, right, r = _strongest(*_searched(cross, n))
            effects = loadings[right] * r[:, None]
            precision = np.eye(effects.shape[1], dtype=np.float32) + effects.T @ effects
            variates.append((first[:, left] @ effects @ np.linalg.inv(precision), components))
        return self._gaussian(variates)

    def by_links(self) -> np.ndarray:
        """The cosine over pairs of features that go together, such as a gene's RNA and its protein."""
        a, b = self.shared
        first, second = self.first.whitened, self.second.whitened
        x, y = first[a], second[b]
        searched, genes = slice(FEATURES_PER_SAMPLE * len(a)), self.same_genes
        products = x[:, genes[0]] * y[:, genes[1]]
        likeness = np.empty((len(first), len(second)), np.float32)
        learnt = self._learnt(x[:, searched], y[:, searched])
        for (rows, held), (n, cross) in zip(self.folds, learnt, strict=True):
            named = *genes, products[~held].mean(axis=0)
            left, right, r = _strongest(*map(np.append, named, _searched(cross, n)))
            weight = _shared_out(r / (1 - r**2), x[:, left][~held], y[:, right][~held])
            root = np.sqrt(np.abs(weight))
            ours = unit_rows(first[rows][:, left] * (root * np.sign(weight)))
            likeness[rows] = ours @ unit_rows(second[:, right] * root).T
        return likeness

    def by_genes(self) -> np.ndarray:
        """The cosine over the features of one gene. It learns nothing from the labels."""
        left, right = self.same_genes
        return unit_rows(self.first.whitened[:, left]) @ unit_rows(self.second.whitened[:, right]).T

    def _learnt(self, x: np.ndarray, y: np.ndarray) -> Iterator[tuple[int, np.ndarray]]:
        """For each fold: the number of the other samples, and their x'y."""
        cross = x.T @ y
        for _, held in self.folds:
            part = x[held].T @ y[held]
            yield int((~held).sum()), np.subtract(cross, part, out=part)

    def _gaussian(self, variates: list[tuple[np.ndarray, np.ndarray]]) -> np.ndarray:
        """The log likelihood ratio of each fold's variates x and y, whose held-out correlations are r.

        sum_k r_k (x_k y_k - r_k (x_k^2 + y_k^2) / 2) / (1 - r_k^2), up to a constant.
        """
        folds = [
            (rows, held, unit_columns(x), unit_columns(y))
            for (rows, held), (x, y) in zip(self.folds, variates, strict=True)
        ]
        a, b = self.shared
        held_out = np.concatenate([np.stack([x[a[held]], y[b[held]]]) for _, held, x, y in folds], axis=1)
        r = np.einsum("ik,ik->i", unit_rows(held_out[0].T), unit_rows(held_out[1].T))
        r = isotonic_regression(r, increasing=False).x.clip(0, 0.98).astype(np.float32)
        weight, likeness = r / (1 - r**2), np.empty((len(self.first.rows), len(self.second.rows)), np.float32)
        for rows, _, x, y in folds:
            apart = (x[rows] ** 2 @ (weight * r))[:, None] + y**2 @ (weight * r)
            likeness[rows] = (x[rows] * weight) @ y.T - apart / 2
        return likeness


def _components(omic: Profiles, n_shared: int) -> np.ndarray:
    """Leading components, shrunk by sqrt(e / (e + mean e)), which makes the canonical analysis a ridge."""
    rank = min(MOST_COMPONENTS, n_shared // 2)
    values, vectors = omic.spectrum[0][:rank], omic.spectrum[1][:, :rank]
    return vectors * np.sqrt(values / (values + values.mean()))


def _searched(cross: np.ndarray, n: int) -> Links:
    """Each feature of the first omic with its best in the second, as far as that passes chance."""
    left, right = np.arange(len(cross)), np.abs(cross).argmax(axis=1)
    r = cross[left, right] / n
    return left, right, r * expit(4 * (np.abs(r) * n**0.5 - LINKED).clip(-4))


def _strongest(left: np.ndarray, right: np.ndarray, r: np.ndarray) -> Links:
    distinct = np.unique(left * MOST_FEATURES + right, return_index=True)[1]
    best = distinct[np.argsort(-np.abs(r[distinct]), kind="stable")[:MOST_LINKS]]
    return left[best], right[best], r[best].clip(-0.9, 0.9).astype(np.float32)


def _shared_out(weight: np.ndarray, x: np.ndarray, y: np.ndarray) -> np.ndarray:
    """Links that say the same, as those of a chromosome arm do, share one weight.

    Between strangers, the products x_g y_g have the covariance R = cov(x) * cov(y). w^2 / (R w) is one step
    towards the best weights, R^-1 w.
    """
    echo = ((x.T @ x) * (y.T @ y)) @ weight / len(x) ** 2
    return weight / np.maximum(1, echo * weight / np.maximum(weight**2, 1e-12))
