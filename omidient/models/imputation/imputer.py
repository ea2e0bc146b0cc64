"""A summary of a training cohort's covariance, and imputation from it."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache
from itertools import accumulate, pairwise
from typing import NamedTuple, Self

import torch
from torch import Tensor

from ..blocked import Blocked
from .axes import Axes, stored_rank
from .couplings import Couplings
from .gaps import GapFiller, has_omic, partly_missing
from .links import Links, find_links
from .regression import Predictor, Regression, Rows
from .whole import WholeCohort

# Far outliers among the inputs would be extrapolated.
MAX_SCORE = 6.0
# Pairs of features x patients that are searched for links.
LINK_EFFORT = 2e9
# A rehearsal predicts each of many omics from only a few, or its cost would grow with their square.
MANY_OMICS, REHEARSED_OMICS = 8, 3
# A regression reads so many joint axes of its inputs, or half as many as it has patients.
MOST_INPUT_AXES = 384


class Guess(NamedTuple):
    """An omic's z-scores with the gaps filled, and the size of the error that is expected of each."""

    scores: Tensor
    spread: Tensor
    # Which samples had some of the omic.
    has_omic: Tensor


@dataclass(frozen=True)
class Ties:
    """What joins the omics' axes, and the features themselves."""

    couplings: Couplings
    within: Links
    across: Links


@dataclass(frozen=True)
class Imputer:
    """Each omic's leading axes, a third as many as its patients at most, and what ties the omics together."""

    # Axes x features: rows' rows / n_samples is the omic's covariance on them.
    rows: list[Tensor]
    # Each feature's variance off the axes.
    variance_cut: list[Tensor]
    n_samples: list[int]
    # A feature whose variance comes from a few patients co-varies by chance: its predictions shrink by one
    # over the effective number of patients behind it.
    reliabilities: list[Tensor]
    # Files of formats 1 and 2 have the second in place of the first.
    ties: Ties | None
    whole: WholeCohort | None

    @classmethod
    def learn(
        cls, filled: list[Blocked], present: Tensor, names: Sequence[str], effort: float = LINK_EFFORT
    ) -> Self:
        """Learn from z-scores without gaps, zero where `present` (omics x samples) is false.

        `names` are those of all the features, omic after omic.
        """
        most, n_samples = stored_rank(len(names), len(filled)), present.sum(1).tolist()
        axes = [Axes.learn(omic, has, most) for omic, has in zip(filled, present, strict=True)]
        couplings = Couplings.learn(axes, present)
        ties = Ties(couplings, *find_links(filled, axes, couplings.overlaps, names, effort))
        _, rows, rests, reliabilities = map(list, zip(*axes, strict=True))
        cuts = [rest / n for rest, n in zip(rests, n_samples, strict=True)]
        return cls(rows, cuts, n_samples, reliabilities, ties, None)

    def fill_gaps(self, scores: list[Tensor]) -> list[Tensor]:
        """Fill scattered gaps from the same omic; an absent omic becomes zero."""
        return [self._fill(omic, values) for omic, values in enumerate(scores)]

    def impute(self, batches: Iterable[list[Tensor]]) -> Iterator[list[Guess]]:
        """Predict each omic from the sample's other omics, then correct that by its own measured entries."""
        regression = lru_cache(maxsize=2 * len(self.rows))(self._regression)
        for scores in batches:
            known = self._known(scores)
            yield [self._impute(target, omic, known, regression) for target, omic in enumerate(scores)]

    def rehearse(self, whole: list[Tensor], gapped: list[Tensor]) -> Iterator[tuple[Guess, Guess]]:
        """For each omic in turn, impute it in `whole` as if it were absent, and its gaps in `gapped`."""
        regression = lru_cache(maxsize=len(self.rows))(self._regression)
        known = self._known(whole), self._known(gapped)
        for target, used in enumerate(self._closest_omics()):
            of_whole, of_gapped = ((filled, present & used) for filled, present in known)
            absent = self._impute(target, torch.full_like(whole[target], torch.nan), of_whole, regression)
            yield absent, self._impute(target, gapped[target], of_gapped, regression)

    def _closest_omics(self) -> Tensor:
        """The omics (columns) that a rehearsal predicts each from: of many, those most like it."""
        if (n_omics := len(self.rows)) <= MANY_OMICS or self.ties is None:
            return torch.ones(n_omics, n_omics, dtype=torch.bool)
        closest = self.ties.couplings.closeness().fill_diagonal_(-1).topk(REHEARSED_OMICS).indices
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
        regression: Callable[[int, tuple[int, ...]], Predictor],
    ) -> Guess:
        (filled, present), expected, gaps = known, torch.zeros_like(omic), omic.isnan()
        variance, sources = torch.ones_like(omic), present & gaps.any(1, keepdim=True)
        sources[:, target] = False
        for pattern in sources[sources.any(1)].unique(dim=0):
            samples, used = (sources == pattern).all(1), tuple(pattern.nonzero()[:, 0].tolist())
            predict, variance[samples] = regression(target, used)
            expected[samples] = predict(torch.cat([filled[i][samples] for i in used], dim=1))
        expected += self._fill(target, omic - expected)
        if len(partly := partly_missing(omic)):
            variance[partly] = self._filler(target).error_variance(~gaps[partly])
        scores = torch.where(gaps, expected.mul_(self.reliabilities[target]), omic)
        return Guess(scores, variance.sqrt_(), has_omic(omic))

    @cached_property
    def _fillers(self) -> dict[int, GapFiller]:
        return {}

    @cached_property
    def _spans(self) -> list[slice]:
        """Where each omic's features lie among all."""
        return [slice(*ends) for ends in pairwise(accumulate((r.shape[1] for r in self.rows), initial=0))]

    def _filler(self, omic: int) -> GapFiller:
        if omic not in self._fillers:
            self._fillers[omic] = GapFiller(self.rows[omic], self.n_samples[omic])
        return self._fillers[omic]

    def _fill(self, omic: int, scores: Tensor) -> Tensor:
        filled, partly = scores.nan_to_num(), partly_missing(scores)
        if not len(partly):
            return filled
        gapped, span = scores[partly], self._spans[omic]
        expected = self._filler(omic).weights(gapped) @ self.rows[omic]
        if self.ties is not None:
            # What the axes miss of a feature, they also miss of its partners.
            partners = (self.ties.within.partners[span] - span.start).clamp(min=0)
            for part, values in zip(expected.split(32), gapped.split(32), strict=True):
                missed = (values - part).clamp_(-MAX_SCORE, MAX_SCORE)[:, partners]
                part += (self.ties.within.weights(span, ~missed.isnan()) * missed.nan_to_num_()).sum(2)
        filled[partly] = torch.where(gapped.isnan(), expected, gapped)
        return filled

    def _regression(self, target: int, sources: tuple[int, ...]) -> Predictor:
        """y = links(x) + ridge(x), where the ridge regression is of what the links leave."""
        if self.whole is not None:
            omics = list(map(Rows, self.rows, self.variance_cut))
            return self.whole.regression(omics, self.n_samples, target, sources)
        assert self.ties is not None
        n, links, span = self.n_samples[target], self.ties.across, self._spans[target]
        maps = self.ties.couplings.maps(self.rows, target, sources, min(n // 2, MOST_INPUT_AXES))
        shares = self.ties.couplings.shares(target)

        def joint(omic: int, to_joint: Tensor) -> Rows:
            values, rows = to_joint @ self.rows[omic], self.rows[omic]
            total = shares[omic] * (self.n_samples[omic] * self.variance_cut[omic] + rows.square().sum(0))
            return Rows(values, (total - values.square().sum(0)).clamp(min=0))

        *parts, targets = map(joint, (*sources, target), maps)
        inputs = Rows(*(torch.cat(part, -1) for part in zip(*parts, strict=True)))
        places = torch.full([len(links.partners)], -1)
        chosen = torch.cat([torch.arange(self._spans[i].start, self._spans[i].stop) for i in sources])
        places[chosen] = torch.arange(len(chosen))
        partners = places[links.partners[span]]
        slopes = links.weights(span, partners >= 0)

        def linked(values: Tensor) -> Tensor:
            return sum(
                (values[:, i] * slope for i, slope in zip(partners.T, slopes.T, strict=True)), torch.zeros(())
            )

        left = 1 - (links.correlations[span] * (partners >= 0)).square().amax(1)
        # What is regressed is the target on its own axes. The variance off them only adds to the error.
        cut = self.variance_cut[target]
        unlinked = Rows(targets.values - linked(inputs.values), (targets.rest - n * cut).clamp(min=0) * left)
        regression = Regression.learn(inputs, unlinked, n)
        error_variance = regression.error_variance + cut * left
        return Predictor(lambda new: regression.predict(new).add_(linked(new)), error_variance)
