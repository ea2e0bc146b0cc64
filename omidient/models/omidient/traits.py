"""Finding discrete, independent traits in an omic's residuals, to start one Dirichlet group from each.

Gradient descent alone spreads two traits over the same groups, as any blend of them reconstructs as well.
A trait here is a Gaussian mixture with one covariance, grown a class at a time while BIC improves. A cut of
one class is refused where the other classes vary that way too: it is a second trait, and gets its own turn.
"""

import math

import torch
from torch import Tensor
from torch.nn.functional import normalize

from ..components import leading_components

MAX_AXES = 10
MAX_SAMPLES = 600
STARTS = 30
PURSUIT_ROUNDS, K_MEANS_ROUNDS, MIXTURE_ROUNDS = 10, 3, 12
# A smaller class is a few outliers; a lower certainty is a skewed gradient.
MIN_CLASS_SHARE, MIN_CLASS_SIZE = 0.03, 5
MIN_CERTAINTY = 0.92
# How much more the other classes may vary along a new cut than its two pieces do.
MAX_SPREAD_RATIO = 1.8


def find_traits(residuals: Tensor, most: int, max_classes: int, generator: torch.Generator) -> list[Tensor]:
    """Return up to `most` traits, each a samples x classes matrix of memberships."""
    traits: list[Tensor] = []
    while len(traits) < most and len(residuals) >= 4 * MIN_CLASS_SIZE:
        trait = _Search(without(residuals, traits), generator).clearest_trait(max_classes)
        if trait is None:
            break
        traits.append(trait)
    return traits


def without(residuals: Tensor, traits: list[Tensor]) -> Tensor:
    """Centre `residuals` and take out the effects of `traits`."""
    design = torch.cat([torch.ones(len(residuals), 1), *(trait[:, 1:] for trait in traits)], dim=1)
    basis = torch.linalg.qr(design).Q
    return residuals - basis @ (basis.T @ residuals)


def classifier(x: Tensor, trait: Tensor) -> tuple[Tensor, Tensor]:
    """Return slopes and intercepts that read a trait's log-odds from `x`: shrunken linear discriminants."""
    sizes = trait.sum(0)
    centres = trait.T @ x / sizes[:, None]
    deviations = x - trait @ centres
    within = deviations.T @ deviations / len(x)
    variances = within.diagonal()
    ridge = variances[x.any(0)].median() * len(within) / len(x) + 1e-4
    slopes = torch.linalg.solve(within + ridge * torch.eye(len(within)), centres.T)
    return slopes, sizes.log() - (centres * slopes.T).sum(1) / 2


class _Search:
    """Mixtures on the leading, whitened axes. Memberships are starts x classes x samples."""

    def __init__(self, residuals: Tensor, generator: torch.Generator) -> None:
        n = len(residuals)
        axes = leading_components(residuals, min(MAX_AXES, max(2, n // 12)))
        self.generator = generator
        self.everyone = axes * n**0.5
        self.points = self.everyone[torch.randperm(n, generator=generator)[:MAX_SAMPLES]]
        self.covariance = self.points.T @ self.points / len(self.points)
        # A third of the starts favour strong axes, a third treat all alike, a third follow one direction.
        strong = (axes.T @ residuals).square().sum(1).diag()
        directions = self._least_gaussian(STARTS // 3)
        metrics = strong, torch.eye(len(strong)), directions[:, :, None] * directions[:, None]
        self.metric = torch.cat([metric.expand(STARTS // 3, -1, -1) for metric in metrics])

    def clearest_trait(self, max_classes: int) -> Tensor | None:
        whole = torch.ones(1, len(self.points))
        # Three classes in a row make no good pair, so they get a start of their own.
        options = [self._split(whole, parts) for parts in range(2, min(3, max_classes) + 1)]
        merit, members = max(options, key=lambda option: option[0] / (len(option[1]) - 1))
        if merit <= 0:
            return None
        while len(members) < max_classes and (finer := self._split(members, 2))[0] > merit:
            merit, members = finer
        return self._mixture(members[None], self.everyone)[0][0].softmax(0).T

    def _split(self, members: Tensor, parts: int) -> tuple[float, Tensor]:
        """Cut one class in `parts`, many ways at once; return the best BIC gain and its classes."""
        n_old, n = members.shape
        turns = (torch.arange(STARTS)[:, None] + torch.arange(n_old)) % n_old
        cut, kept = members[turns[:, :1]], members[turns[:, 1:]]
        centres = self.points[torch.multinomial(cut[:, 0] + 1e-9, parts, generator=self.generator)]
        for _ in range(K_MEANS_ROUNDS):
            nearness = _scores(self.points, centres, centres @ self.metric)
            pieces = cut * (nearness == nearness.amax(1, keepdim=True))
            centres = self._centres(pieces)
        members = torch.cat([pieces, kept], dim=1)
        for _ in range(MIXTURE_ROUNDS):
            scores, precision = self._mixture(members, self.points)
            members = scores.softmax(1)
        spread = (precision * self.covariance).sum((1, 2)) - len(self.covariance)
        gain = scores.logsumexp(1).mean(1) + ((precision @ self.covariance).logdet() - spread) / 2
        penalty = (members.shape[1] - 1) * (len(self.covariance) + 1) * math.log(n) / (2 * n)
        clear = members.sum(2).amin(1) >= max(MIN_CLASS_SIZE, MIN_CLASS_SHARE * n)
        clear &= (members.square().sum(2) / members.sum(2)).amin(1) >= MIN_CERTAINTY
        if n_old > 1:
            clear &= self._spread_ratio(members, precision) <= MAX_SPREAD_RATIO
        merit, best = torch.where(clear, gain - penalty, -1).max(0)
        return float(merit), members[best]

    def _least_gaussian(self, n_directions: int) -> Tensor:
        """Directions of extreme kurtosis, by the fixed-point rule of independent component analysis."""
        directions = torch.randn(n_directions, self.points.shape[1], generator=self.generator)
        for _ in range(PURSUIT_ROUNDS):
            directions = normalize(directions)
            directions = (directions @ self.points.T) ** 3 @ self.points / len(self.points) - 3 * directions
        return normalize(directions)

    def _spread_ratio(self, members: Tensor, precision: Tensor) -> Tensor:
        """Along the cut between the first two classes: the other classes' variance over theirs."""
        centres = self._centres(members)
        cut = (centres[:, :1] - centres[:, 1:2]) @ precision
        squares = (members * (cut @ self.points.T - centres @ cut.mT).square()).sum(2)
        sizes = members.sum(2)
        return (squares[:, 2:].sum(1) / sizes[:, 2:].sum(1)) / (squares[:, :2].sum(1) / sizes[:, :2].sum(1))

    def _centres(self, members: Tensor) -> Tensor:
        return members @ self.points / members.sum(2, keepdim=True).clamp(min=1e-6)

    def _mixture(self, members: Tensor, points: Tensor) -> tuple[Tensor, Tensor]:
        """Return the class scores of `points`, and the precision, of the mixture that `members` implies."""
        shares, centres = members.mean(2, keepdim=True), self._centres(members)
        within = self.covariance - centres.mT @ (shares * centres) + 1e-3 * torch.eye(len(self.covariance))
        precision = torch.linalg.inv_ex(within).inverse
        return _scores(points, centres, centres @ precision) + shares.log(), precision


def _scores(points: Tensor, centres: Tensor, slopes: Tensor) -> Tensor:
    return slopes @ points.T - (slopes * centres).sum(2, keepdim=True) / 2
