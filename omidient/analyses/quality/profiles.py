"""An omic in the forms in which its samples are compared."""

import re
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
import pandas as pd
from scipy.special import ndtri

from ...cohort import Omic, Scaler
from ...genes.ids import to_entrez

MOST_FEATURES = 2_000
# Whitening flattens the components whose variance exceeds this, in units of the mean variance.
RIDGE = 1.0


@dataclass(frozen=True)
class Profiles:
    """The samples that have an omic (n), and its most variable features (p), the most variable first."""

    # Where the samples stand in the cohort.
    rows: np.ndarray
    features: pd.Index
    # Z-scores on the fitting scale, NaN where missing: n x p.
    scores: np.ndarray

    @classmethod
    def of(cls, omic: Omic, scaler: Scaler) -> Self:
        rows = np.flatnonzero(omic.present)
        columns = np.argsort(-scaler.sd, kind="stable")[: min(MOST_FEATURES, np.count_nonzero(scaler.sd))]
        own = omic.take(rows)
        scores = scaler.standardise(own.select(columns).block(), columns, scaler.scale.depth(own))
        return cls(rows, omic.features[columns], scores)

    @cached_property
    def normal(self) -> np.ndarray:
        """Normal scores of the ranks, which no skew or stray value can sway; 0 where missing."""
        return unit_columns(_normal_scores(self.scores))

    @cached_property
    def spectrum(self) -> tuple[np.ndarray, np.ndarray]:
        """Eigenvalues e, descending, and eigenvectors U of the samples' kernel K = Z Z' / p."""
        z = self.normal
        n, p = z.shape
        values, vectors = np.linalg.eigh((z @ z.T if n <= p else z.T @ z) / p)
        kept = np.flatnonzero(values > 1e-4)[::-1]
        values, vectors = values[kept], vectors[:, kept]
        return values, vectors if n <= p else z @ vectors / np.sqrt(p * values)

    @property
    def breadth(self) -> float:
        """The effective number of components: few for copy number, many for RNA."""
        return float(self.spectrum[0].sum() ** 2 / np.square(self.spectrum[0]).sum())

    @cached_property
    def whitened(self) -> np.ndarray:
        """(K + ridge)^-1/2 Z: what is each sample's own, with subtypes and batches damped."""
        values, vectors = self.spectrum
        white = unit_columns((vectors / np.sqrt(values + RIDGE)) @ (vectors.T @ self.normal))
        return white if white.shape[1] < 10 else unit_rows(white) * white.shape[1] ** 0.5

    @cached_property
    def neighbours(self) -> np.ndarray:
        """K (K + ridge)^-1 without its diagonal: how much each other sample helps to rebuild a sample."""
        values, vectors = self.spectrum
        hat = (vectors * (values / (values + RIDGE))) @ vectors.T
        np.fill_diagonal(hat, 0)
        hat -= hat.sum(axis=1, keepdims=True) / (len(hat) - 1)
        np.fill_diagonal(hat, 0)
        return hat

    @cached_property
    def genes(self) -> pd.Index:
        """The gene that each feature's name starts with, as in TP53_S15; else the name."""
        stems = (re.split("[_: ;]", str(name), maxsplit=1)[0].upper() for name in self.features)
        return pd.Index([to_entrez(stem) or name for stem, name in zip(stems, self.features, strict=True)])


def unit_columns(values: np.ndarray) -> np.ndarray:
    centred = values - values.mean(axis=0)
    return centred / np.maximum(np.sqrt(np.einsum("ij,ij->j", centred, centred) / len(values)), 1e-6)


def unit_rows(values: np.ndarray) -> np.ndarray:
    return values / np.maximum(np.sqrt(np.einsum("ij,ij->i", values, values)), 1e-9)[:, None]


def _normal_scores(values: np.ndarray) -> np.ndarray:
    """Ties share their mean rank. A table of the 2n half ranks spares `ndtri` most of its work."""
    by_feature = np.ascontiguousarray(values.T)
    n, order = len(values), by_feature.argsort(axis=1)
    ordered = np.take_along_axis(by_feature, order, axis=1)
    starts = np.ones(ordered.shape, bool)
    starts[:, 1:] = ordered[:, 1:] != ordered[:, :-1]
    first = np.flatnonzero(starts)
    lengths = np.diff(first, append=starts.size)
    half_ranks = np.repeat(2 * (first % n) + lengths, lengths).reshape(ordered.shape)
    measured = ~np.isnan(ordered)
    if not measured.all():
        half_ranks = np.where(measured, half_ranks * n // np.maximum(measured.sum(axis=1), 1)[:, None], n)
    table = ndtri(np.arange(2 * n).clip(0.5) / (2 * n)).astype(np.float32)
    np.put_along_axis(ordered, order, table[half_ranks], axis=1)
    return np.ascontiguousarray(ordered.T)
