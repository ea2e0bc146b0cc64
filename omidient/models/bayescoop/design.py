"""Training samples, and the standardised terms that are learnt from them: anew in every fold."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.special import logit

from ...cohort import blocks
from ...cohort.disclosure import ends_of
from .likelihoods import BINARY, CONTINUOUS, COUNT, Response, expand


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
class Terms:
    """The columns of the covariates or of one omic that enter a fit: their moments and allowed z-scores."""

    columns: np.ndarray
    mean: np.ndarray
    sd: np.ndarray
    low: np.ndarray
    high: np.ndarray

    @classmethod
    def learn(
        cls, values: np.ndarray, rows: np.ndarray, score: np.ndarray, most: int | None, clip: float | None
    ) -> Self:
        """Keep the columns that vary in five of `rows`; of over `most`, those that best follow `score`."""
        parts = [_describe(values[rows, part], score) for part in blocks(values.shape[1], len(values))]
        mean, sd, low, high, covariance = np.hstack([np.empty((5, 0)), *parts])
        columns = np.flatnonzero(high > low)
        columns = np.sort(columns[np.argsort(-abs(covariance[columns]) / sd[columns], kind="stable")[:most]])
        mean, sd, reach = mean[columns], sd[columns], np.inf if clip is None else clip
        low, high = (low[columns] - mean) / sd, (high[columns] - mean) / sd
        return cls(columns, mean, sd, np.minimum(low, -reach), np.maximum(high, reach))

    def standardise(self, values: np.ndarray, rows: np.ndarray) -> np.ndarray:
        scores = (values[np.ix_(rows, self.columns)] - self.mean) / self.sd
        return np.clip(scores, self.low, self.high, out=scores)


def _describe(values: np.ndarray, score: np.ndarray) -> np.ndarray:
    """Rows: each column's mean, SD, lower and upper end, and its product with `score`."""
    low, high, _ = ends_of(values)
    gaps = np.isnan(values)
    count = np.maximum(len(values) - gaps.sum(axis=0), 2)
    mean = values.sum(axis=0, dtype=np.float64, where=~gaps) / count
    centred = values - mean
    centred[gaps] = 0
    return np.array(
        [mean, np.sqrt(np.einsum("ij,ij->j", centred, centred) / (count - 1)), low, high, score @ centred]
    )


@dataclass(frozen=True)
class Design:
    """Samples as the solver reads them. Block 0 is the intercept and covariates; each omic is another."""

    x: np.ndarray  # terms x samples; a gap is 0, the training mean
    gaps: np.ndarray
    edges: np.ndarray  # where each block starts, and the last ends
    present: np.ndarray  # blocks x samples

    @classmethod
    def of(cls, terms: list[Terms], tables: list[np.ndarray], rows: np.ndarray) -> Self:
        """`tables` are the covariates and then each omic, samples x columns, NaN where missing."""
        edges = edges_of(terms)
        x = np.ones((edges[-1], len(rows)), np.float32)
        for block, table, end in zip(terms, tables, edges[1:], strict=True):
            x[end - len(block.columns) : end] = block.standardise(table, rows).T
        gaps = np.isnan(x)
        x[gaps] = 0
        return cls(x, gaps, edges, np.array([~part.all(axis=0) for part in np.split(gaps, edges[1:-1])]))

    def by_block(self, coefficients: np.ndarray) -> np.ndarray:
        """Each block's part of the linear predictor: blocks x samples."""
        parts = (np.split(array, self.edges[1:-1]) for array in (coefficients, self.x))
        return np.array([np.einsum("j,ji->i", b, x) for b, x in zip(*parts, strict=True)])


def edges_of(terms: list[Terms]) -> np.ndarray:
    return np.array([0, *(1 + np.cumsum([len(block.columns) for block in terms]))])


@dataclass(frozen=True)
class Training:
    """Some `rows` of the training tables, and the terms that were learnt from them alone."""

    tables: list[np.ndarray]
    rows: np.ndarray
    target: Target
    terms: list[Terms]

    @classmethod
    def learn(
        cls,
        tables: list[np.ndarray],
        everyone: Target,
        rows: np.ndarray,
        most: int | None,
        clip: float | None,
    ) -> Self:
        target = everyone.take(rows)
        _, score, _ = target.at(target.baseline)
        terms = [Terms.learn(table, rows, score, most if v else None, clip) for v, table in enumerate(tables)]
        return cls(tables, rows, target, terms)

    def design(self) -> Design:
        return Design.of(self.terms, self.tables, self.rows)

    @property
    def others(self) -> np.ndarray:
        return np.setdiff1d(np.arange(len(self.tables[0])), self.rows)

    def held_out(self) -> Design:
        return Design.of(self.terms, self.tables, self.others)
