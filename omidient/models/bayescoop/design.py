"""Training samples as arrays: their outcome, their terms, and the part of them that a fold learns from."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from scipy import linalg
from scipy.special import logit

from .likelihoods import BINARY, CONTINUOUS, COUNT, Response, expand
from .terms import Terms, edges_of


@dataclass(frozen=True)
class Target:
    """All that is known of samples but their predictors. `offset` is a count's log exposure."""

    response: Response
    offset: np.ndarray
    subjects: np.ndarray

    def take(self, rows: np.ndarray) -> Self:
        family, y, time = self.response
        return type(self)(Response(family, y[rows], time[rows]), self.offset[rows], self.subjects[rows])

    @property
    def baseline(self) -> float:
        """The intercept of a model with no other term."""
        family, y, _ = self.response
        if family == BINARY:
            return logit(y.mean())
        if family == COUNT:
            return np.log(y.sum() / np.exp(self.offset).sum())
        return y.mean() if family == CONTINUOUS else 0.0

    def at(self, eta: np.ndarray | float) -> tuple[np.ndarray, ...]:
        """Each sample's deviance, score and curvature at a linear predictor."""
        return expand(self.response, self.offset + eta, np.ones(len(self.offset)))

    def bootstrap_weights(self, rng: np.random.Generator, n_sets: int) -> np.ndarray:
        """Two opposed draws of flat Dirichlet weights with mean 1: 2 x sets x samples.

        A subject's samples share their weight, since they are not independent evidence.
        """
        uniform = rng.uniform(1e-12, 1, (n_sets, self.subjects.max() + 1)).take(self.subjects, axis=1)
        weights = -np.log([uniform, 1 - uniform])
        return weights / weights.mean(axis=(1, 2), keepdims=True)


@dataclass(frozen=True)
class Design:
    """Samples as the solver reads them. Block 0 is the intercept and covariates; each omic is another."""

    x: np.ndarray  # terms x samples; a gap is 0, the training mean
    gaps: np.ndarray
    edges: np.ndarray  # where each block starts, and the last ends
    present: np.ndarray  # blocks x samples

    @classmethod
    def of(cls, terms: list[Terms], tables: list[np.ndarray]) -> Self:
        """`tables` are the covariates and then each omic, samples x columns, NaN where missing."""
        edges = edges_of(terms)
        x = np.ones((edges[-1], len(tables[0])), np.float32)
        for block, table, end in zip(terms, tables, edges[1:], strict=True):
            x[end - len(block.columns) : end] = block.standardise(table)
        gaps = np.isnan(x)
        x[gaps] = 0
        return cls(x, gaps, edges, np.array([~part.all(axis=0) for part in np.split(gaps, edges[1:-1])]))

    def take(self, terms: np.ndarray, rows: np.ndarray) -> Self:
        x, gaps = (array[terms].take(rows, axis=1) for array in (self.x, self.gaps))
        return type(self)(x, gaps, np.searchsorted(terms, self.edges), self.present[:, rows])

    def beyond_covariates(self, root: np.ndarray | None = None) -> np.ndarray:
        """The omics' terms less what block 0 explains of them, after each sample is weighted by `root`."""
        x = self.x.copy() if root is None else self.x * root
        fixed, x = linalg.orth(x[: self.edges[1]].T), x[self.edges[1] :]
        x -= np.dot(x @ fixed, fixed.T)
        return x

    def by_block(self, coefficients: np.ndarray) -> np.ndarray:
        """Each block's part of the linear predictor: blocks x samples."""
        parts = (np.split(array, self.edges[1:-1]) for array in (coefficients, self.x))
        return np.array([np.einsum("j,ji->i", b, x) for b, x in zip(*parts, strict=True)])


@dataclass(frozen=True)
class Training:
    """Some `rows` of all training samples, and the `terms` that were chosen on them alone."""

    everyone: Design
    rows: np.ndarray
    terms: np.ndarray

    def design(self) -> Design:
        return self.everyone.take(self.terms, self.rows)

    @property
    def others(self) -> np.ndarray:
        return np.setdiff1d(np.arange(self.everyone.x.shape[1]), self.rows)

    def held_out(self) -> Design:
        return self.everyone.take(self.terms, self.others)

    def narrowed(self, kept: np.ndarray) -> Self:
        return replace(self, terms=self.terms[kept])


def in_sample_order(folds: Sequence[Training], parts: Sequence[np.ndarray], axis: int = 0) -> np.ndarray:
    """Join what each fold says of its held-out samples."""
    return np.concatenate(parts, axis).take(np.concatenate([fold.others for fold in folds]).argsort(), axis)
