"""Finding discrete, independent traits in an omic's residuals, to start one Dirichlet group from each.

Gradient descent alone spreads two traits over the same groups, as any blend of them reconstructs as well.
A trait here is a Gaussian mixture with one covariance, grown a class at a time while BIC improves. A cut of
one class is refused where the other classes vary that way too: it is a second trait, and gets its own turn.
"""

import math

import torch
from torch import Tensor
from torch.nn.functional import normalize

from ..components import padded_components

MAX_AXES = 10
MAX_SAMPLES = 600
STARTS = 30
PURSUIT_ROUNDS, K_MEANS_ROUNDS = 10, 3
# Of expectation-maximisation, before and after the hopeless starts are dropped.
FIRST_ROUNDS, LATER_ROUNDS = 4, 8
# A smaller class is a few outliers; a lower certainty is a skewed gradient.
MIN_CLASS_SHARE, MIN_CLASS_SIZE = 0.03, 5
MIN_CERTAINTY, HOPEFUL_CERTAINTY = 0.92, 0.88
# How much more the other classes may vary along a new cut than its two pieces do.
MAX_SPREAD_RATIO = 1.8


def find_traits(residuals: Tensor, most: int, max_classes: int) -> list[Tensor]:
    """Return up to `most` traits, each a samples x classes matrix of memberships."""
    traits: list[Tensor] = []
    # The starts only have to differ from each other, so the user's seed has no say in them.
    generator = torch.Generator().manual_seed(0)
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
    """Return slopes and intercepts that read a trait's log-odds from `x`: shrunken linear discriminants.

    slopes = (within + ridge I)^-1 centres'                components x classes
    intercept_k = log size_k - centre_k . slopes_k / 2
    """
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
        axes = padded_components(residuals, min(MAX_AXES, max(2, n // 12)))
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
        """Cut one class of `members` (classes x samples) in `parts`, many ways at once.

        Returns the best merit, which is negative if no cut is clear, and its classes.
        """
        members = self._cuts(members, parts)
        # Most starts are hopeless after a few rounds, and in most searches all are.
        for n_rounds, certainty in ((FIRST_ROUNDS, HOPEFUL_CERTAINTY), (LATER_ROUNDS, MIN_CERTAINTY)):
            for _ in range(n_rounds):
                scores, precision = self._mixture(members, self.points)
                members = scores.softmax(1)
            if not (clear := _is_clear(members, certainty)).any():
                return -1, members[0]
            members, scores, precision = members[clear], scores[clear], precision[clear]
        merits = self._merit(scores, precision)
        if members.shape[1] > parts:
            merits[self._spread_ratio(members, precision) > MAX_SPREAD_RATIO] = -1
        merit, best = merits.max(0)
        return float(merit), members[best]

    def _cuts(self, members: Tensor, parts: int) -> Tensor:
        """Each start cuts one class by k-means, in its own metric. The pieces become the first classes."""
        turns = (torch.arange(STARTS)[:, None] + torch.arange(len(members))) % len(members)
        # Starts x 1 x samples, and starts x the other classes x samples.
        cut, kept = members[turns[:, :1]], members[turns[:, 1:]]
        centres = self.points[torch.multinomial(cut[:, 0] + 1e-9, parts, generator=self.generator)]
        for _ in range(K_MEANS_ROUNDS):
            nearness = _scores(self.points, centres, centres @ self.metric)
            pieces = cut * (nearness == nearness.amax(1, keepdim=True))
            centres = self._centres(pieces)
        return torch.cat([pieces, kept], dim=1)

    def _merit(self, scores: Tensor, precision: Tensor) -> Tensor:
        """For each start, how far the mixture's BIC is better than one Gaussian's, per sample and halved.

        With S the covariance of the n points in d axes, and P the precision within the k classes:

        gain = mean log sum_classes exp(score) + (log det(P S) - trace(P S) + d) / 2
        merit = gain - (k - 1) (d + 1) log(n) / 2n
        """
        (_, k, n), d = scores.shape, len(self.covariance)
        trace = (precision * self.covariance).sum((1, 2))
        gain = scores.logsumexp(1).mean(1) + ((precision @ self.covariance).logdet() - trace + d) / 2
        return gain - (k - 1) * (d + 1) * math.log(n) / (2 * n)

    def _least_gaussian(self, n_directions: int) -> Tensor:
        """Directions of extreme kurtosis, by the fixed-point rule of independent component analysis.

        w <- mean((w.x)^3 x) - 3 w, for directions x axes
        """
        directions = torch.randn(n_directions, self.points.shape[1], generator=self.generator)
        for _ in range(PURSUIT_ROUNDS):
            directions = normalize(directions)
            directions = (directions @ self.points.T) ** 3 @ self.points / len(self.points) - 3 * directions
        return normalize(directions)

    def _spread_ratio(self, members: Tensor, precision: Tensor) -> Tensor:
        """Along the cut between the first two classes: the other classes' variance over theirs.

        cut = (centre_1 - centre_2) P is starts x 1 x axes; squares = sum_i member_ki (cut.(x_i - centre_k))^2
        """
        centres = self._centres(members)
        cut = (centres[:, :1] - centres[:, 1:2]) @ precision
        squares = (members * (cut @ self.points.T - centres @ cut.mT).square()).sum(2)
        sizes = members.sum(2)
        return (squares[:, 2:].sum(1) / sizes[:, 2:].sum(1)) / (squares[:, :2].sum(1) / sizes[:, :2].sum(1))

    def _centres(self, members: Tensor) -> Tensor:
        return members @ self.points / members.sum(2, keepdim=True).clamp(min=1e-6)

    def _mixture(self, members: Tensor, points: Tensor) -> tuple[Tensor, Tensor]:
        """Return the class scores of `points`, and the precision, of the mixture that `members` implies.

        P = (S - sum_k share_k centre_k centre_k')^-1                       starts x axes x axes
        score_ki = centre_k' P x_i - centre_k' P centre_k / 2 + log share_k   starts x classes x samples
        """
        shares, centres = members.mean(2, keepdim=True), self._centres(members)
        within = self.covariance - centres.mT @ (shares * centres) + 1e-3 * torch.eye(len(self.covariance))
        precision = torch.linalg.inv_ex(within).inverse
        return _scores(points, centres, centres @ precision) + shares.log(), precision


def _is_clear(members: Tensor, certainty: float) -> Tensor:
    """For each start, whether every class is large enough and holds its members with so much certainty."""
    sizes = members.sum(2)
    large = sizes.amin(1) >= max(MIN_CLASS_SIZE, MIN_CLASS_SHARE * members.shape[2])
    return large & ((members.square().sum(2) / sizes).amin(1) >= certainty)


def _scores(points: Tensor, centres: Tensor, slopes: Tensor) -> Tensor:
    return slopes @ points.T - (slopes * centres).sum(2, keepdim=True) / 2
