"""The aligned form of a cohort that models work on. Values stay in the user's matrices until asked for."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Self

import numpy as np
import pandas as pd
from scipy import sparse

from .memory import require_memory

# How many values are made dense at a time.
BLOCK_VALUES = 4_000_000


def blocks(length: int, breadth: int) -> list[slice]:
    """Cut `length` rows or columns, each of `breadth` values, into blocks that are cheap to hold."""
    step = max(1, BLOCK_VALUES // max(1, breadth))
    return [slice(start, min(start + step, length)) for start in range(0, length, step)]


def empty_rows(part: Any) -> np.ndarray:
    """Which rows of an array or a CSR matrix are all NaN."""
    if sparse.issparse(part):
        suspects = np.diff(part.indptr) == part.shape[1]
        suspects[suspects] = np.isnan(part[suspects].toarray()).all(axis=1)
    else:
        suspects = np.isnan(part[:, 0])
        suspects[suspects] = np.isnan(part[suspects]).all(axis=1)
    return suspects


@dataclass(frozen=True)
class Omic:
    """One omic: a row for every sample of the cohort, NaN where nothing was measured."""

    features: pd.Index
    # Dense, sparse or on disk. It is only read.
    matrix: Any
    # Where each sample and feature stands in `matrix`; -1 if nowhere.
    rows: np.ndarray
    columns: np.ndarray
    # Which samples have at least one measured value.
    present: np.ndarray
    # The numbers in `matrix` that stand for "not measured", and read as NaN.
    codes: tuple[float, ...] = ()
    # The samples whose assay failed, if any.
    failed: np.ndarray | None = None

    @classmethod
    def of(cls, features: pd.Index, values: np.ndarray) -> Self:
        rows, columns = map(np.arange, values.shape)
        return cls(features, values, rows, columns, ~empty_rows(values))

    @property
    def shape(self) -> tuple[int, int]:
        return len(self.rows), len(self.columns)

    @cached_property
    def values(self) -> np.ndarray:
        """A dense copy of the whole omic."""
        job = f"Holding {len(self.rows):,} samples x {len(self.columns):,} features densely"
        require_memory(3 * self.dtype.itemsize * math.prod(self.shape), job, "Use fewer samples or features.")
        return self.loaded().block()

    def block(self, columns: slice = slice(None)) -> np.ndarray:
        """A dense copy of some features, from an omic that is `loaded`."""
        wanted = self.columns[columns]
        if not (self.present.any() and len(wanted)):
            return np.full((len(self.rows), len(wanted)), np.nan, self.dtype)
        if sparse.issparse(self.matrix):
            values = self.matrix[:, wanted].astype(self.dtype).toarray(order="C")[self.rows]
        elif wanted[0] >= 0 and (np.diff(wanted) == 1).all():
            values = self.matrix[self.rows, wanted[0] : wanted[-1] + 1]
        elif len(self.rows) * self.matrix.shape[1] < len(self.matrix) * len(wanted):
            values = self.matrix[self.rows].take(wanted, axis=1, mode="clip")
        elif self.matrix.flags.c_contiguous:
            values = self.matrix.take(wanted, axis=1, mode="clip")[self.rows]
        else:
            values = self.matrix[:, wanted][self.rows]
        values = values.astype(self.dtype, order="C", copy=False)
        values[self.rows < 0] = np.nan
        values[:, wanted < 0] = np.nan
        for code in self.codes:
            values[values == code] = np.nan
        return values

    def panel(self, most: int) -> np.ndarray:
        """A dense copy of at most so many features, evenly spaced by name. The omic need not be in memory."""
        omic = self if self.features.is_monotonic_increasing else self.sorted()
        omic = omic.select(slice(None, None, max(1, -(-len(self.columns) // most))))
        if isinstance(self.matrix, np.ndarray):
            return omic.block()
        values = np.full(omic.shape, np.nan, self.dtype)
        for positions, part in omic.stored_rows():
            part = part[:, omic.columns]
            values[positions] = part.toarray() if sparse.issparse(part) else part
        values[:, omic.columns < 0] = np.nan
        return values

    def with_blanks(self, codes: Sequence[float], failed: np.ndarray) -> Self:
        """The omic with NaN for `codes`, and absent in the samples whose assay `failed`."""
        if not failed.any():
            return replace(self, codes=tuple(codes)) if codes else self
        rows, present = np.where(failed, -1, self.rows), self.present & ~failed
        return replace(self, rows=rows, present=present, codes=tuple(codes), failed=failed)

    @property
    def has_failed(self) -> np.ndarray:
        return np.zeros(len(self.rows), bool) if self.failed is None else self.failed

    @cached_property
    def n_coded(self) -> int:
        """How many values `codes` have made missing."""
        if not self.codes:
            return 0
        columns, codes = self.columns[self.columns >= 0], np.array(self.codes, self.dtype)
        parts = (part[:, columns] for _, part in replace(self, codes=()).stored_rows())
        return sum(int(np.isin(p.toarray() if sparse.issparse(p) else p, codes).sum()) for p in parts)

    def by_columns(self) -> Iterator[tuple[slice, np.ndarray]]:
        """Yield all the features, a dense single-precision block at a time."""
        omic = self.loaded()
        for columns in blocks(len(self.columns), len(self.rows)):
            yield columns, omic.block(columns).astype(np.float32, copy=False)

    @cached_property
    def extremes(self) -> tuple[float, float]:
        """The least and the greatest measured value."""
        ranges = [
            (np.fmin.reduce(part, None), np.fmax.reduce(part, None)) for part in self._distinct_values()
        ]
        least, greatest = np.array([(np.inf, -np.inf), *ranges], float).T
        return np.nanmin(least), np.nanmax(greatest)

    @property
    def complete(self) -> bool:
        """Whether the samples that have the omic have all of it."""
        return bool((self.columns >= 0).all()) and not any(np.isnan(v.max()) for v in self._distinct_values())

    def _distinct_values(self) -> Iterator[np.ndarray]:
        """Yield every value of the samples that have the omic, in any order, and zeros perhaps just once."""
        wanted = np.zeros(self.matrix.shape[1], bool)
        wanted[self.columns[self.columns >= 0]] = True
        for _, part in replace(self, rows=np.where(self.present, self.rows, -1)).stored_rows():
            part = part if wanted.all() else part[:, wanted]
            if sparse.issparse(part):
                part = part.data if part.nnz == np.prod(part.shape) else np.append(part.data, 0)
            if part.size:
                yield part

    def take(self, rows: np.ndarray | slice) -> Self:
        """The omic of some samples, given by position or by a mask."""
        failed = None if self.failed is None else self.failed[rows]
        return replace(self, rows=self.rows[rows], present=self.present[rows], failed=failed)

    def select(self, columns: np.ndarray | slice) -> Self:
        """The omic of some features, given by position or by a mask."""
        return replace(self, features=self.features[columns], columns=self.columns[columns])

    def sorted(self) -> Self:
        """The same omic with its features in order of name, so that no order of the user's can matter."""
        return self.select(self.features.argsort())

    def loaded(self) -> Self:
        """The same omic with its own rows in memory, sparse if they were, and quick to read by feature."""
        by_feature = getattr(self.matrix, "format", "") == "csc"
        if isinstance(self.matrix, np.ndarray) or (by_feature and self.matrix.shape[0] <= len(self.rows)):
            return self
        if not self.present.any():
            return replace(self, matrix=np.empty((0, 0), self.dtype))
        positions, parts = zip(*replace(self, codes=()).stored_rows(), strict=True)
        matrix = sparse.vstack(parts, "csr").tocsc() if sparse.issparse(parts[0]) else np.concatenate(parts)
        rows = np.full(len(self.rows), -1)
        rows[np.concatenate(positions)] = np.arange(matrix.shape[0])
        return replace(self, matrix=matrix, rows=rows)

    def stored_rows(self) -> Iterator[tuple[np.ndarray, Any]]:
        """Yield positions of samples and their rows as stored, reading the matrix once from top to bottom."""
        order = np.argsort(self.rows)[(self.rows < 0).sum() :]
        matrix = self.matrix.tocsr() if sparse.issparse(self.matrix) else self.matrix
        chunk = self.rows[order] // max(1, BLOCK_VALUES // max(1, self.matrix.shape[1]))
        for positions in np.split(order, np.flatnonzero(np.diff(chunk)) + 1) if len(order) else []:
            rows = self.rows[positions]
            part = matrix[int(rows[0]) : int(rows[-1]) + 1]
            part = part if part.shape[0] == len(rows) else part[rows - rows[0]]
            if self.codes:
                part = (part.toarray() if sparse.issparse(part) else part).astype(self.dtype)
                part[np.isin(part, np.array(self.codes, self.dtype))] = np.nan
            yield positions, part

    @property
    def dtype(self) -> np.dtype:
        return np.result_type(self.matrix.dtype, np.float32)


@dataclass(frozen=True)
class Cohort:
    """Omics whose rows all follow `samples`."""

    samples: pd.Index
    omics: dict[str, Omic]
    # Each sample's batch, under the name of its column, where a fit removes batch effects.
    batches: pd.Series | None = None
    # A number for each sample's subject; by default its own. Folds keep a subject's samples together.
    subjects: np.ndarray = field(default_factory=lambda: np.empty(0, int))

    def __post_init__(self) -> None:
        if not len(self.subjects):
            object.__setattr__(self, "subjects", np.arange(len(self.samples)))

    @property
    def covered(self) -> np.ndarray:
        """Which samples have a value in at least one omic."""
        return np.any([omic.present for omic in self.omics.values()], axis=0)

    @property
    def features(self) -> list[str]:
        """The names of all the features, omic after omic."""
        return [name for omic in self.omics.values() for name in omic.features.tolist()]

    @property
    def n_features(self) -> int:
        return sum(len(omic.features) for omic in self.omics.values())

    def take(self, rows: np.ndarray | slice) -> Self:
        """The cohort of some samples, given by position or by a mask. Nothing is copied."""
        omics = {name: omic.take(rows) for name, omic in self.omics.items()}
        batches = None if self.batches is None else self.batches.iloc[rows]
        return type(self)(self.samples[rows], omics, batches, self.subjects[rows])

    def sorted(self) -> Self:
        """The same samples, with the omics and their features in order of name."""
        return replace(self, omics={name: self.omics[name].sorted() for name in sorted(self.omics)})

    def at_most(self, n_samples: int, seed: int) -> Self:
        """The samples sorted by name; of too many, a random choice that spares rare sets of omics."""
        order = self.samples.argsort()
        if len(order) > n_samples:
            shuffled = np.random.default_rng(seed).permutation(len(order))
            has = pd.DataFrame({name: self.omics[name].present[order[shuffled]] for name in self.omics})
            turn = has.groupby(list(has.columns)).cumcount().to_numpy()
            order = order[np.sort(shuffled[np.argsort(turn, kind="stable")[:n_samples]])]
        return self.take(order)
