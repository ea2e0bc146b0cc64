"""What to remove and what to keep, as the matrices that limma takes."""

import logging
import warnings
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd
from mudata import MuData
from numpy.linalg import matrix_rank

from ...cohort import quoted, sample_column
from ...wording import NAN, Argument, InputError

# removeBatchEffect(x, batch, batch2, covariates, design): x is features x samples, batches are codes.
Limma = Callable[[np.ndarray, np.ndarray, np.ndarray | None, np.ndarray | None, np.ndarray], np.ndarray]

# Ctrl-C is only seen between calls to R, so each gets a block of about this many values.
BLOCK_VALUES = 1_000_000

logger = logging.getLogger("omidient")


@dataclass(frozen=True)
class Design:
    """Sample columns by their role in the correction."""

    batches: pd.DataFrame
    covariates: pd.DataFrame
    keep: pd.DataFrame

    @classmethod
    def read(
        cls, mdata: MuData, batches: Sequence[str], covariates: Sequence[str], keep: Sequence[str]
    ) -> Self:
        names = pd.Index([*batches, *covariates, *keep])
        if names.has_duplicates:
            raise ValueError(
                f"{quoted(names[names.duplicated()])} is named twice. A column is a batch, a covariate to "
                "remove or something to keep, but only one of these."
            )
        table = pd.DataFrame({name: sample_column(mdata, name) for name in names})
        # Spreadsheets leave empty text where a value is missing.
        table = table.mask(table.isin([""]))
        if infinite := [name for name in names if table[name].isin([np.inf, -np.inf]).any()]:
            raise InputError(f"Column {quoted(infinite)} holds infinite values. Replace them with ", NAN, ".")
        return cls(table[list(batches)], table[list(covariates)], table[list(keep)])

    def subset(self, rows: np.ndarray) -> Self:
        return type(self)(self.batches[rows], self.covariates[rows], self.keep[rows])

    def correctable(self, present: np.ndarray, what: str) -> np.ndarray:
        """Which samples to correct. Not one that is alone in its batch: limma would erase its profile."""
        for name, column in (*self.batches[present].items(), *self.covariates[present].items()):
            if column.isna().any():
                raise ValueError(
                    f"Column {name!r} is missing for {quoted(column.index[column.isna()])}, so its effect "
                    f"cannot be removed from {what}. Fill it in, or leave those samples out."
                )
        rows = present.copy()
        while (alone := self._alone(rows)).any():
            rows[rows] = ~alone
        for name, column in self.batches[rows].items():
            if column.nunique() < 2:
                raise InputError(
                    f"Removing {name!r} from {what} needs two batches of two or more samples, but its "
                    f"samples are in {quoted(self.batches[name][present].unique()) or 'none'}. "
                    "Name another column, or leave this omic out with ",
                    Argument("omics"),
                    ".",
                )
        if (left := present & ~rows).any():
            # What holds for the whole cohort reads the same for every omic and block, and so is shown once.
            where = "" if self._alone(np.ones_like(rows))[left].all() else f" in {what}"
            warnings.warn(
                f"Left uncorrected{where}: {quoted(self.batches.index[left])}. A sample alone "
                "in its batch cannot be told from that batch's effect. To correct it, give it the label of "
                "a similar batch.",
                stacklevel=2,
            )
        return rows

    def _alone(self, rows: np.ndarray) -> np.ndarray:
        return np.any([~column.duplicated(keep=False) for _, column in self.batches[rows].items()], axis=0)

    def removed(self) -> np.ndarray:
        return np.hstack([terms(self.batches.astype(str)), terms(self.covariates)])

    def kept(self) -> np.ndarray:
        """The intercept and the kept terms, of full rank."""
        kept = _independent(terms(self.keep), np.empty((len(self.keep), 0)))
        # Unlabelled samples get a mean of their own, unless they are just what a batch holds.
        gaps = terms(self.keep.isna())
        gaps = _independent(gaps, np.hstack([kept, self.removed()]))
        return np.hstack([np.ones((len(kept), 1)), kept, gaps])

    def require_separable(self, what: str) -> None:
        """Refuse a design in which something to keep cannot be told from something to remove."""
        # Unlabelled samples say nothing about this, and could hide it by linking the batches.
        for names in (*([name] for name in self.keep), list(self.keep)):
            labelled = self.subset(self.keep[names].notna().all(axis=1).to_numpy())
            kept, removed = terms(labelled.keep[names]), labelled.removed()
            if _rank(np.hstack([kept, removed])) < _rank(kept) + _rank(removed):
                raise ValueError(
                    f"In {what}, {quoted(names)} is confounded with "
                    f"{quoted([*self.batches, *self.covariates])}: some of its differences only occur "
                    "between batches, so removing one would remove the other. Leave out the batches that "
                    "share no class with the rest, or do not correct."
                )
        if _rank(np.hstack([self.kept(), self.removed()])) >= len(self.batches):
            raise ValueError(
                f"The {len(self.batches)} samples of {what} are too few to estimate this many terms. "
                "Name fewer columns, and store numbers such as age as numbers, not as text."
            )

    def remove(self, values: np.ndarray, limma: Limma, what: str) -> np.ndarray:
        """Return `values` (samples x features) without the batches and covariates."""
        self.require_separable(what)
        for name, column in self.keep.items():
            if gaps := column.isna().sum():
                logger.info("Samples of %s without %r (%d) are corrected like the rest.", what, name, gaps)
        batch, batch2, covariates = self._unwanted()
        design = self.kept()
        corrected = np.empty_like(values)
        step = max(1, BLOCK_VALUES // len(values))
        for start in range(0, values.shape[1], step):
            block = values[:, start : start + step].T.astype(np.float64)
            corrected[:, start : start + step] = np.asarray(limma(block, batch, batch2, covariates, design)).T
        return corrected

    def _unwanted(self) -> tuple[np.ndarray, np.ndarray | None, np.ndarray | None]:
        codes = [pd.factorize(column.astype(str), sort=True)[0] + 1.0 for _, column in self.batches.items()]
        first, second = (terms(self.batches.iloc[:, part].astype(str)) for part in (slice(1), slice(1, 2)))
        extra = terms(self.covariates)
        if _rank(np.hstack([first, second])) < _rank(first) + _rank(second):
            # Nested batches, such as plates within centres: limma gets what the second adds to the first.
            codes, extra, second = codes[:1], np.hstack([second, extra]), second[:, :0]
        extra = _independent(extra, np.hstack([first, second]))
        return codes[0], codes[1] if len(codes) > 1 else None, extra if extra.size else None


def terms(table: pd.DataFrame) -> np.ndarray:
    """Standardised model columns: a number is a slope, anything else a factor; a gap takes the mean."""
    blocks = [np.empty((len(table), 0))]
    for _, column in table.items():
        if pd.api.types.is_numeric_dtype(column):
            block = column.to_frame().astype(float)
        else:
            block = pd.get_dummies(pd.factorize(column)[0], dtype=float).drop(
                columns=[-1, 0], errors="ignore"
            )
            block[column.isna().to_numpy()] = np.nan
        block = block.loc[:, block.max() > block.min()]
        blocks.append(((block - block.mean()) / block.std()).fillna(0).to_numpy(float))
    return np.hstack(blocks)


def _rank(matrix: np.ndarray) -> int:
    # The tolerance of R's QR decomposition, so that limma finds estimable what is passed here.
    return int(matrix_rank(matrix, rtol=1e-7)) if matrix.size else 0


def _independent(columns: np.ndarray, given: np.ndarray) -> np.ndarray:
    """Those of `columns` that add something to `given` and to each other."""
    chosen, rank = columns[:, :0], _rank(given)
    if _rank(np.hstack([given, columns])) == rank + columns.shape[1]:
        return columns
    for column in columns.T:
        if _rank(np.column_stack([given, chosen, column])) > rank + chosen.shape[1]:
            chosen = np.column_stack([chosen, column])
    return chosen
