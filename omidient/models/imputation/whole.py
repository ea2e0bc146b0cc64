"""Imputation from a file of format 1 or 2, whose rows are the whole cohort's, rotated."""

from dataclasses import dataclass

import torch
from torch import Tensor

from ..blocked import Blocked
from .regression import Predictor, Regression, Rows

# So many pairs of features are searched for direct links.
LINK_PAIRS = 50_000_000


@dataclass(frozen=True)
class WholeCohort:
    # In a large cohort an omic predicts from its own axes only; else empty.
    own_axes: list[Tensor]
    # For each omic, the map from the rows to centred rows of just the samples that had it, and to their mean.
    # Empty where every sample had it.
    subsets: list[Tensor]
    centres: list[Tensor]

    def regression(
        self, omics: list[Rows], n_samples: list[int], target: int, sources: tuple[int, ...]
    ) -> Predictor:
        """`omics` have the variance that was cut as their `rest`."""
        n, subset = n_samples[target], self.subsets[target]

        def of_target_samples(values: Tensor) -> Tensor:
            return subset @ values if subset.numel() else values

        def inputs(source: int) -> list[Tensor]:
            own = self.own_axes[source]

            def measure(rows: Tensor, columns: slice) -> tuple[Tensor, ...]:
                kept = own @ (own.T @ rows) if own.numel() else rows
                dropped = (rows - kept).square_().sum(0) / n_samples[source]
                rest = n * (omics[source].rest[columns] + dropped)
                return of_target_samples(kept), rest, self.centres[target] @ rows

            return Blocked.of(omics[source].values).collect(measure)

        values, rest, centre = (torch.cat(part, -1) for part in zip(*map(inputs, sources), strict=True))
        targets = Rows(of_target_samples(omics[target].values), n * omics[target].rest)
        regression = Regression.learn(Rows(values, rest), targets, n, LINK_PAIRS)
        return Predictor(lambda new: regression.predict(new.sub_(centre)), regression.error_variance)
