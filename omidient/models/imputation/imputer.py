"""The covariance of a training cohort, and imputation from it."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property, lru_cache, partial
from typing import Self

import torch
from torch import Tensor
from torch.nn.functional import normalize

from ..blocked import WIDEST_WHOLE, Blocked
from ..components import gram, leading_components
from .gaps import GapFiller, has_omic, partly_missing
from .regression import Regression, Rows

MAX_RANK, MIN_RANK = 1024, 256
STORED_VALUES = 50_000_000
# Far outliers among the inputs would be extrapolated.
MAX_SCORE = 6.0
# So many pairs of features are searched for direct links. A rehearsal, which is repeated in each fold of
# every fit, searches fewer, and so errs on the low side.
LINK_PAIRS, REHEARSED_PAIRS = 50_000_000, 10_000_000
# Likewise it predicts each of many omics from only a few, or its cost would grow with their square.
MANY_OMICS, REHEARSED_OMICS = 8, 3


@dataclass(frozen=True)
class Imputer:
    """The training z-scores rotated onto their principal axes: their covariance, but not their rows."""

    rows: list[Tensor]
    # Each feature's variance along the axes that a large cohort has beyond those kept.
    variance_cut: list[Tensor]
    # There an omic predicts from its own axes only: those that the target chose would flatter chance ties.
    own_axes: list[Tensor]
    n_samples: list[int]
    # For each omic, the map from `rows` to centred rows of just the samples that had it, and to their mean.
    # Empty where every sample had it.
    subsets: list[Tensor]
    centres: list[Tensor]
    # A feature whose variance comes from one or two patients, as a rare mutation's does, co-varies by
    # chance: its predictions shrink by one over the effective number of patients behind it.
    reliabilities: list[Tensor]

    @classmethod
    def learn(cls, filled: list[Blocked], present: Tensor, *, rotate: bool = True) -> Self:
        """Learn from z-scores without gaps, zero where `present` (omics x samples) is false.

        The rotation changes no prediction, so an imputer that is never stored may skip it.
        """
        axes, own_axes = _axes(filled, rotate)
        subsets, centres = [], []
        for has in present:
            centre = axes[has].mean(0)
            subset = torch.empty(0)
            if not has.all():
                centred = axes[has] - centre
                subset = leading_components(centred, MAX_RANK).T @ centred
            subsets.append(subset)
            centres.append(centre)
        measured = [omic.collect(lambda block, _: _rotated(block, axes)) for omic in filled]
        rows, cuts, reliabilities = map(list, zip(*measured, strict=True))
        n_samples = present.sum(1).tolist()
        variance_cut = [cut / n for cut, n in zip(cuts, n_samples, strict=True)]
        return cls(rows, variance_cut, own_axes, n_samples, subsets, centres, reliabilities)

    def fill_gaps(self, scores: list[Tensor]) -> list[Tensor]:
        """Fill scattered gaps from the same omic; an absent omic becomes zero."""
        return [self._fill(omic, values) for omic, values in enumerate(scores)]

    def impute(self, batches: Iterable[list[Tensor]]) -> Iterator[list[Tensor]]:
        """Predict each omic from the sample's other omics, then correct that by its own measured entries."""
        regression = lru_cache(maxsize=2 * len(self.rows))(self._regression)
        for scores in batches:
            known = self._known(scores)
            yield [self._impute(target, omic, known, regression) for target, omic in enumerate(scores)]

    def rehearse(self, whole: list[Tensor], gapped: list[Tensor]) -> Iterator[tuple[Tensor, Tensor]]:
        """For each omic in turn, impute it in `whole` as if it were absent, and its gaps in `gapped`."""
        regression = lru_cache(maxsize=len(self.rows))(partial(self._regression, pairs=REHEARSED_PAIRS))
        known = self._known(whole), self._known(gapped)
        for target, used in enumerate(self._closest_omics()):
            of_whole, of_gapped = ((filled, present & used) for filled, present in known)
            absent = self._impute(target, torch.full_like(whole[target], torch.nan), of_whole, regression)
            yield absent, self._impute(target, gapped[target], of_gapped, regression)

    def _closest_omics(self) -> Tensor:
        """The omics (columns) that a rehearsal predicts each from: of many, those most like it."""
        if (n_omics := len(self.rows)) <= MANY_OMICS:
            return torch.ones(n_omics, n_omics, dtype=torch.bool)
        grams = [gram(Blocked.of(rows[:MIN_RANK])).fill_diagonal_(0).flatten() for rows in self.rows]
        directions = normalize(torch.stack(grams))
        closest = (directions @ directions.T).fill_diagonal_(-2).topk(REHEARSED_OMICS).indices
        return torch.zeros(n_omics, n_omics, dtype=torch.bool).scatter_(1, closest, True)

    def _known(self, scores: list[Tensor]) -> tuple[list[Tensor], Tensor]:
        """The omics as inputs to a regression, and which of them each sample has."""
        filled = [omic.clamp_(-MAX_SCORE, MAX_SCORE) for omic in self.fill_gaps(scores)]
        return filled, torch.stack([has_omic(omic) for omic in scores], dim=1)

    def _impute(
        self,
        target: int,
        omic: Tensor,
        known: tuple[list[Tensor], Tensor],
        regression: Callable[[int, tuple[int, ...]], Callable[[Tensor], Tensor]],
    ) -> Tensor:
        (filled, present), expected, gaps = known, torch.zeros_like(omic), omic.isnan()
        sources = present & gaps.any(1, keepdim=True)
        sources[:, target] = False
        for pattern in sources[sources.any(1)].unique(dim=0):
            samples, used = (sources == pattern).all(1), tuple(pattern.nonzero()[:, 0].tolist())
            expected[samples] = regression(target, used)(torch.cat([filled[i][samples] for i in used], dim=1))
        expected += self._fill(target, omic - expected)
        return torch.where(gaps, expected.mul_(self.reliabilities[target]), omic)

    @cached_property
    def _fillers(self) -> dict[int, GapFiller]:
        return {}

    def _fill(self, omic: int, scores: Tensor) -> Tensor:
        if not len(partly_missing(scores)):
            return scores.nan_to_num()
        if omic not in self._fillers:
            self._fillers[omic] = GapFiller(self.rows[omic], self.n_samples[omic])
        return self._fillers[omic].fill(scores)

    def _regression(
        self, target: int, sources: tuple[int, ...], pairs: int = LINK_PAIRS
    ) -> Callable[[Tensor], Tensor]:
        n_samples, subset = self.n_samples[target], self.subsets[target]

        def of_target_samples(values: Tensor) -> Tensor:
            return subset @ values if subset.numel() else values

        def inputs(source: int) -> list[Tensor]:
            own = self.own_axes[source]

            def measure(rows: Tensor, columns: slice) -> tuple[Tensor, ...]:
                kept = own @ (own.T @ rows) if own.numel() else rows
                dropped = (rows - kept).square_().sum(0) / self.n_samples[source]
                rest = n_samples * (self.variance_cut[source][columns] + dropped)
                return of_target_samples(kept), rest, self.centres[target] @ rows

            return Blocked.of(self.rows[source]).collect(measure)

        values, rest, centre = (torch.cat(part, -1) for part in zip(*map(inputs, sources), strict=True))
        targets = Rows(of_target_samples(self.rows[target]), n_samples * self.variance_cut[target])
        regression = Regression.learn(Rows(values, rest), targets, n_samples, pairs)
        return lambda new: regression.predict(new.sub_(centre))


def stored_rank(n_features: int) -> int:
    """The most axes that are kept of a cohort with so many features in all."""
    return min(MAX_RANK, max(MIN_RANK, STORED_VALUES // n_features))


def _axes(filled: list[Blocked], rotate: bool) -> tuple[Tensor, list[Tensor]]:
    """Return orthonormal axes among the samples, and if they are not all, those that each omic chose."""
    together = Blocked.side_by_side(filled)
    n_samples, n_features = together.shape
    rank = stored_rank(n_features)
    if min(n_samples, n_features) <= rank:
        rotate |= n_samples > n_features
        axes = leading_components(together, rank) if rotate else torch.eye(n_samples)
        return axes, [torch.empty(0) for _ in filled]
    chosen = [leading_components(omic.thinned(WIDEST_WHOLE), rank // len(filled)) for omic in filled]
    axes = leading_components(torch.cat(chosen, dim=1), rank)
    return axes, [axes.T @ own for own in chosen]


def _rotated(scores: Tensor, axes: Tensor) -> tuple[Tensor, Tensor, Tensor]:
    """Return the rows on `axes`, and each feature's sum of squares off them and its reliability."""
    rows, squares = axes.T @ scores, scores.square()
    total = squares.sum(0)
    reliability = 1 - squares.square_().sum(0) / total.square().clamp(min=1e-30)
    return rows, (total - rows.square().sum(0)).clamp(min=0), reliability
