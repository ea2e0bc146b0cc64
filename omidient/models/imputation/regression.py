"""One omic from the others: ridge regression with a penalty for each feature, and one direct link."""

import math

import torch
from torch import Tensor

# Penalties that are weighed, in units of the mean eigenvalue of the inputs.
PENALTIES = torch.logspace(-2.5, 2.5, 21)
# Softens the choice of penalty, as features are not exactly Gaussian.
TEMPERATURE = 3.0
# Prior variance of a direct link, between z-scores.
LINK_VARIANCE = 0.1
MAX_LINK_PAIRS = 50_000_000


def predict_omic(inputs: Tensor, targets: Tensor, n_samples: int, new: Tensor) -> Tensor:
    """Regress `targets` on `inputs` and predict for the rows of `new`.

    The training rows are centred z-scores of `n_samples` patients, in any orthonormal rotation. Where the
    rotation is cut short, the rest of each target's unit variance counts as unexplained.
    """
    # Inputs that co-vary with the target omic as a whole count for more.
    relevance = (((targets @ targets.T) @ inputs) * inputs).sum(0).clamp(min=0) ** 0.25
    relevance /= relevance.max().clamp(min=1e-30)
    weighted = inputs * relevance
    spectrum, basis = torch.linalg.eigh(weighted @ weighted.T)
    spectrum = spectrum.clamp(min=0)
    if not spectrum.any():
        return torch.zeros(len(new), targets.shape[1])
    targets = basis.T @ targets
    gain, noise = _weigh_penalties(spectrum, targets, n_samples)
    source, slope = _direct_links(inputs, basis, targets, gain, noise, relevance)
    targets -= (basis.T @ inputs[:, source]) * slope
    return ((new * relevance) @ weighted.T) @ basis @ (gain * targets) + new[:, source] * slope


def _weigh_penalties(spectrum: Tensor, targets: Tensor, n_samples: int) -> tuple[Tensor, Tensor]:
    """Average 1 / (eigenvalue + penalty) over each target's posterior of penalties; also its signal scale."""
    freedom = max(n_samples - 1, len(spectrum))
    penalties = PENALTIES[:, None] * spectrum.sum() / freedom
    energy = targets.square()
    total = energy.sum(0)
    beyond = (n_samples * (total > 0) - total).clamp(min=0) * (freedom > len(spectrum))
    inverse = 1 / (spectrum + penalties)
    scale = ((inverse @ energy + beyond / penalties) / freedom).clamp(min=1e-30)
    volume = -inverse.log().sum(1, keepdim=True) + (freedom - len(spectrum)) * penalties.log()
    evidence = -(freedom * scale.log() + volume) / (2 * TEMPERATURE)
    # The features of an omic lend each other a prior over penalties.
    posterior = evidence.softmax(0)
    for _ in range(2):
        posterior = (evidence + posterior.mean(1, keepdim=True).log()).softmax(0)
    return inverse.T @ posterior, (posterior * scale).sum(0)


def _direct_links(
    inputs: Tensor, basis: Tensor, targets: Tensor, gain: Tensor, noise: Tensor, relevance: Tensor
) -> tuple[Tensor, Tensor]:
    """For each target, the one input that best explains what ridge leaves, and its posterior mean slope.

    Ridge spreads thin what is really one tie, such as a gene's copy number or promoter to its expression.
    """
    n_candidates = min(inputs.shape[1], max(1, MAX_LINK_PAIRS // targets.shape[1]))
    candidates = relevance.topk(n_candidates).indices
    rotated = basis.T @ inputs[:, candidates]
    leftover = gain * targets
    typical_information = (gain.mean(1) @ rotated.square()).clamp(min=1e-30)
    best = (leftover.T @ (rotated / typical_information.sqrt())).abs_().argmax(1)
    chosen = rotated[:, best]
    score, information = (chosen * leftover).sum(0), (chosen.square() * gain).sum(0)
    precision = information + noise / LINK_VARIANCE
    log_odds = (score.square() / (precision * noise) - (precision * LINK_VARIANCE / noise).log()) / 2
    return candidates[best], (log_odds - math.log(n_candidates)).sigmoid() * score / precision
