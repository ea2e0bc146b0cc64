"""One omic from the others: ridge regression with a penalty for each feature."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np
import torch
from torch import Tensor

from ..blocked import Blocked
from ..components import eigen, gram

# Penalties that are weighed, in units of the mean eigenvalue of the inputs.
PENALTIES = torch.logspace(-2.5, 2.5, 21)
# Softens the choice of penalty, as features are not exactly Gaussian.
TEMPERATURE = 3.0
# Prior variance of a direct link, between z-scores.
LINK_VARIANCE = 0.1
# No feature is taken to be predicted without error.
LEAST_ERROR = 0.02
# So many pairs are scored at a time: they stay in the processor's cache.
PAIRS_AT_ONCE = 500_000


class Rows(NamedTuple):
    """Centred z-scores of training patients in some orthonormal rotation, which may be cut short."""

    values: Tensor
    # Each feature's sum of squares in the rows that were cut.
    rest: Tensor


class Predictor(NamedTuple):
    """From the z-scores of some omics side by side to another's, and the variance of each feature's error."""

    predict: Callable[[Tensor], Tensor]
    error_variance: Tensor


@dataclass(frozen=True)
class Regression:
    """Ridge regression in dual form, plus for each target feature one input feature and its slope."""

    inputs: Tensor
    relevance: Tensor
    basis: Tensor
    dual: Tensor
    links: Tensor
    slopes: Tensor
    error_variance: Tensor

    @classmethod
    def learn(cls, inputs: Rows, targets: Rows, n_samples: int, most_pairs: int = 0) -> Self:
        """Regress `targets` on `inputs`, both of `n_samples` patients, with links among `most_pairs`."""
        x, y = Blocked.of(inputs.values), Blocked.of(targets.values)
        # Inputs that co-vary with the target omic as a whole count for more.
        kinship = gram(y)
        relevance = x.collect(lambda block, _: [((kinship @ block) * block).sum(0)])[0].clamp(min=0) ** 0.25
        relevance /= relevance.max().clamp(min=1e-30)
        spectrum, basis = eigen(gram(x.map(lambda block, columns: block * relevance[columns])))
        spectrum = spectrum.clamp(min=0)
        if not spectrum.any():
            nothing = torch.zeros(y.shape[1])
            return cls(
                inputs.values, relevance, basis, torch.zeros(y.shape), nothing.long(), nothing, nothing + 1
            )
        freedom = max(n_samples - 1, len(spectrum))
        # Input variance in the rows that were cut acts as a penalty of its own.
        penalties = PENALTIES[:, None] * spectrum.sum() / freedom + (inputs.rest * relevance.square()).mean()
        candidates = relevance.topk(min(len(relevance), max(1, most_pairs // y.shape[1]))).indices
        rotated, rest = basis.T @ inputs.values[:, candidates], inputs.rest[candidates]

        def fit(y: Tensor, columns: slice) -> tuple[Tensor, ...]:
            y = basis.T @ y
            posterior, noise = _weigh_penalties(spectrum, penalties, Rows(y, targets.rest[columns]), freedom)
            gain, rest_gain = (1 / (spectrum + penalties)).T @ posterior, (posterior / penalties).sum(0)
            # Generalised cross-validation: the residual sum of squares over n (1 - parameters / n)^2.
            fitted = spectrum[:, None] * gain
            residual = (y * (1 - fitted)).square().sum(0) + targets.rest[columns]
            error = (
                residual / (n_samples * (1 - fitted.sum(0) / n_samples).clamp(min=0.1).square()) + LEAST_ERROR
            )
            if not most_pairs:
                return gain * y, torch.zeros(len(error), dtype=torch.long), torch.zeros(len(error)), error
            # Ridge spreads thin what is really one tie, such as a gene's copy number to its expression.
            typical_information = (gain.mean(1) @ rotated.square() + rest_gain.mean() * rest).clamp(min=1e-30)
            best = _best_matches((gain * y).T, rotated / typical_information.sqrt())
            link = rotated[:, best]
            information = (link.square() * gain).sum(0) + rest_gain * rest[best]
            slope = _link_slope((link * gain * y).sum(0), information, noise, len(candidates))
            return gain * (y - link * slope), candidates[best], slope, error

        return cls(inputs.values, relevance, basis, *y.collect(fit))

    def predict(self, new: Tensor) -> Tensor:
        ridge = ((new * self.relevance.square()) @ self.inputs.T) @ self.basis @ self.dual
        return ridge.addcmul_(new[:, self.links], self.slopes)


def _best_matches(rows: Tensor, columns: Tensor) -> Tensor:
    """The column of the largest product with each row. numpy finds it several times sooner than torch."""
    parts = rows.contiguous().split(max(32, PAIRS_AT_ONCE // columns.shape[1]))
    products, best = columns.new_empty(len(parts[0]), columns.shape[1]), []
    for part in parts:
        best.append(torch.mm(part, columns, out=products[: len(part)]).abs_().numpy().argmax(1))
    return torch.from_numpy(np.concatenate(best))


def _weigh_penalties(
    spectrum: Tensor, penalties: Tensor, targets: Rows, freedom: int
) -> tuple[Tensor, Tensor]:
    """Return each target's posterior over the penalties, by marginal likelihood, and its scale."""
    inverse = 1 / (spectrum + penalties)
    scale = ((inverse @ targets.values.square() + targets.rest / penalties) / freedom).clamp(min=1e-30)
    volume = -inverse.log().sum(1, keepdim=True) + (freedom - len(spectrum)) * penalties.log()
    evidence = -(freedom * scale.log() + volume) / (2 * TEMPERATURE)
    # The features of an omic lend each other a prior over penalties.
    posterior = evidence.softmax(0)
    for _ in range(2):
        posterior = (evidence + posterior.mean(1, keepdim=True).log()).softmax(0)
    return posterior, (posterior * scale).sum(0)


def _link_slope(score: Tensor, information: Tensor, noise: Tensor, n_candidates: int) -> Tensor:
    """The posterior mean slope of a link that was the best of `n_candidates`."""
    precision = information + noise / LINK_VARIANCE
    log_odds = (score.square() / (precision * noise) - (precision * LINK_VARIANCE / noise).log()) / 2
    return (log_odds - math.log(n_candidates)).sigmoid() * score / precision
