"""Direct ties between pairs of features, which a few axes cannot hold: a gene's RNA and its protein, say."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Self

import numpy as np
import torch
from torch import Tensor

from ...cohort.disclosure import FEWEST_PATIENTS
from ..blocked import Blocked, panel
from .axes import MAX_SCORE, Axes

N_PARTNERS = 3
# The prior variance of a tied pair's correlation.
TIE_VARIANCE = 0.1
# Scoring a pair costs as much as this many patients more.
OVERHEAD = 60
NARROWEST, WIDEST = 192, 2500
MOST_PATIENTS = 1000
# Links between omics are sought off one leading axis for so many patients.
LEAD = 30


@dataclass(frozen=True)
class Links:
    """Each feature's partners, numbered through all the omics side by side: features x `N_PARTNERS`."""

    partners: Tensor
    # The correlation of the two residuals, shrunk for the search that found it, and the slope that follows.
    correlations: Tensor
    slopes: Tensor

    def weights(self, features: slice, usable: Tensor) -> Tensor:
        """The slopes of some `features` as a weighted mean over the partners that are `usable`."""
        say = self.correlations[features].abs() * usable
        return self.slopes[features] * say / say.sum(-1, keepdim=True).clamp(min=1e-12)

    @classmethod
    def none(cls, n_features: int) -> Self:
        shape = n_features, N_PARTNERS
        return cls(torch.zeros(shape, dtype=torch.int32), torch.zeros(shape), torch.zeros(shape))


def find_links(
    filled: list[Blocked], axes: list[Axes], overlaps: Tensor, names: Sequence[str], effort: float
) -> tuple[Links, Links]:
    """Return each feature's links within its omic, and to the other omics.

    Where `effort` (pairs x patients) does not reach to all pairs, a feature is tried against its neighbours
    in the order of `names`. One gene's measurements, and a gene family, lie together there.
    """
    n, edges = filled[0].shape[0], np.cumsum([0, *(omic.shape[1] for omic in filled)])
    within, across = Links.none(edges[-1]), Links.none(edges[-1])
    patients = slice(None, None, -(-n // MOST_PATIENTS))
    # A whole array's probes have no telling names, and are too many to search.
    narrow = np.flatnonzero(np.repeat([panel(size).step == 1 for size in np.diff(edges)], np.diff(edges)))
    if not len(narrow):
        return within, across
    order = narrow[np.argsort([names[i].upper() for i in narrow.tolist()], kind="stable")]
    width = np.clip(effort / (len(order) * (min(n, MOST_PATIENTS) + OVERHEAD)), NARROWEST, WIDEST)
    has = [each.basis[patients].any(1) for each in axes]
    # The leading axes and the filled gaps take up some degrees of freedom.
    freedom_across = 0.85 * min(int(rows.sum()) for rows in has)
    # Two omics that only a few patients both have are not linked.
    linked = (overlaps >= FEWEST_PATIENTS).numpy()
    # Each stretch of names is read once, and its windows are then cut from it.
    for stretch in np.array_split(order, math.ceil(len(order) / (8 * WIDEST))):
        features = np.sort(stretch)
        cuts = np.searchsorted(features, edges)
        parts = [
            _residuals(omic, each, features[start:stop] - edge, patients)
            for omic, each, edge, (start, stop) in zip(filled, axes, edges, pairwise(cuts), strict=False)
        ]
        (off_all, all_sd), (off_lead, lead_sd) = (
            [torch.cat(pieces) for pieces in zip(*kind, strict=True)] for kind in zip(*parts, strict=True)
        )
        for window in np.array_split(stretch, math.ceil(len(stretch) / width)):
            window = np.sort(window)
            places, ids = torch.from_numpy(np.searchsorted(features, window)), torch.from_numpy(window)
            spans = [slice(*ends) for ends in pairwise(np.searchsorted(window, edges))]
            leading, table = off_lead[places], torch.zeros(len(window), len(window))
            for omic, span in enumerate(spans):
                for other in np.flatnonzero(linked[omic, :omic]):
                    table[span, spans[other]] = block = leading[span] @ leading[spans[other]].T
                    table[spans[other], span] = block.T
                own, n_own = off_all[places[span]], int(has[omic].sum())
                freedom = min(n_own, filled[omic].shape[1]) - len(axes[omic].rows)
                _choose(within, (own @ own.T).fill_diagonal_(0), ids[span], all_sd[places[span]], freedom)
            if max(span.stop - span.start for span in spans) < len(window):
                _choose(across, table, ids, lead_sd[places], freedom_across)
    return within, across


def _residuals(
    omic: Blocked, axes: Axes, columns: np.ndarray, patients: slice
) -> list[tuple[Tensor, Tensor]]:
    """Some features off all the omic's axes, and off the leading ones: unit rows, and standard deviations."""
    values, basis = omic.columns(columns)[patients].clamp(-MAX_SCORE, MAX_SCORE).T, axes.basis[patients]
    n, rows, results = max(1, int(basis.any(1).sum())), axes.rows[:, columns], []
    for rank in (len(rows), min(n // LEAD, omic.shape[1] // LEAD)):
        residuals = values.addmm(rows[:rank].T, basis[:, :rank].T, alpha=-1)
        squares = residuals.square()
        total = squares.sum(1)
        # A tie between features that stand out in the same few patients would be about those patients.
        broad = (total.square() >= FEWEST_PATIENTS * squares.square_().sum(1)) & (total > 1e-3 * n)
        results.append((residuals.mul_((broad / total.clamp(min=1e-12).sqrt())[:, None]), (total / n).sqrt()))
    return results


def _choose(links: Links, correlations: Tensor, features: Tensor, sd: Tensor, freedom: float) -> None:
    """Write into `links` the best partners of `features`, from their square table, which is used up.

    With v = 1 / freedom, a correlation r is chance, N(0, v), or one of a few ties, N(0, v + TIE_VARIANCE).
    """
    if len(features) < 2 or freedom < FEWEST_PATIENTS:
        return
    sizes, rows, best = correlations.abs().numpy(), np.arange(len(features)), []
    for _ in range(min(N_PARTNERS, len(features))):
        # numpy finds a maximum several times sooner than torch.
        best.append(sizes.argmax(1))
        sizes[rows, best[-1]] = -1
    partners = torch.from_numpy(np.stack(best, axis=1))
    r, ratio = correlations.gather(1, partners), TIE_VARIANCE * freedom
    kept = ratio / (1 + ratio)
    log_odds = (r.square() * freedom * kept - math.log1p(ratio)) / 2 - math.log(len(features) / N_PARTNERS)
    r *= log_odds.sigmoid() * kept
    place = features, slice(len(best))
    links.partners[place], links.correlations[place] = features[partners].int(), r
    links.slopes[place] = r * sd[:, None] / sd[partners].clamp(min=1e-6)
