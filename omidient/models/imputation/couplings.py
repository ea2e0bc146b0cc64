"""How the axes of different omics go together, and the joint axes on which one is regressed on others."""

from dataclasses import dataclass
from itertools import combinations
from typing import Self

import torch
from torch import Tensor
from torch.nn.functional import normalize

from ...cohort.disclosure import FEWEST_PATIENTS, most_axes
from ..components import eigen, leading_components
from .axes import Axes

LEADING_AXES, PATIENTS_PER_SLOPE = 5, 10


@dataclass(frozen=True)
class Couplings:
    """One table for each pair of omics. A second one, over other patients, could be subtracted from it."""

    # Axes x axes, of all the omics side by side: the products of the patients' scores, of unit length.
    products: Tensor
    n_axes: list[int]
    # Omics x omics: how many patients have both; 0 if only a few do.
    overlaps: Tensor

    @classmethod
    def learn(cls, axes: list[Axes], present: Tensor) -> Self:
        overlaps, n_axes = present.float() @ present.float().T, [len(each.rows) for each in axes]
        overlaps *= (overlaps >= FEWEST_PATIENTS) | torch.eye(len(axes), dtype=torch.bool)
        products = torch.eye(sum(n_axes))
        blocks = [rows.split(n_axes, dim=1) for rows in products.split(n_axes)]
        for u, v in combinations(range(len(axes)), 2):
            both, most = present[u] & present[v], most_axes(int(overlaps[u, v]))
            if overlaps[u, u] >= overlaps[v, v]:
                block = _products(
                    axes[u].basis[both], axes[v].basis[both], float(overlaps[u, v] / overlaps[u, u])
                )
            else:
                block = _products(
                    axes[v].basis[both], axes[u].basis[both], float(overlaps[u, v] / overlaps[v, v])
                ).T
            if most < min(block.shape):
                # The whole table would span the few patients who have both omics.
                left, right = _sizes(axes[u].rows)[:, None], _sizes(axes[v].rows)
                kept = leading_components(left * block * right, most)
                block = kept @ (kept.T @ (left * block)) / left
            blocks[u][v].copy_(block * (overlaps[u, v] > 0))
            blocks[v][u].copy_(blocks[u][v].T)
        return cls(products, n_axes, overlaps)

    def maps(self, rows: list[Tensor], target: int, sources: tuple[int, ...], most: int) -> list[Tensor]:
        """From the rows of the `sources`, and last of the `target`, to `most` joint ones, among its patients.

        They are the principal axes of the sources alone: any that the target chose would flatter chance ties.
        With P the products, D the axes' sizes, and a^2 the share of a source's patients that have the target:

        D P[sources, sources] D = U L U'
        source's map = a L^-1/2 U' D P[sources, source]
        target's map = L^-1/2 U' D P[sources, target] / a
        """
        places, a = torch.arange(len(self.products)).split(self.n_axes), self.shares(target).sqrt()
        # The weakest axes add little to the joint ones, and much to their cost.
        read = max(1, 2 * most // len(sources))
        inputs = torch.cat([places[i][:read] for i in sources])
        sizes = torch.cat([_sizes(rows[i])[:read] for i in sources])
        weighted = self.products[inputs] * sizes[:, None]
        values, vectors = eigen(weighted[:, inputs] * sizes)
        kept = slice(-max(1, min(most, int((values > 1e-5 * values[-1]).sum()))), None)
        whitening = (vectors[:, kept] / values[kept].clamp(min=1e-12).sqrt()).T
        each = torch.cat([a[i].clamp(min=1e-3).expand(len(places[i][:read])) for i in sources])
        of_sources = [a[i] * whitening @ weighted[:, places[i]] for i in sources]
        return [*of_sources, (whitening / each) @ weighted[:, places[target]]]

    def shares(self, target: int) -> Tensor:
        """For each omic, the share of its patients that have the `target`."""
        return self.overlaps[target] / self.overlaps.diagonal()

    def closeness(self) -> Tensor:
        """Omics x omics: the mean squared correlation of their leading axes."""
        members = torch.block_diag(*((torch.arange(n) < LEADING_AXES).float() for n in self.n_axes))
        members = normalize(members, p=1)
        return members @ self.products.square() @ members.T


def _products(first: Tensor, second: Tensor, share: float) -> Tensor:
    """first' second, over a `share` of the first omic's patients, as if they were typical of them all.

    Their leading scores are correlated by chance, which would pass for ties. So those enter by their slopes.
    """
    if share in (0, 1) or len(first) < 2 * PATIENTS_PER_SLOPE:
        return first.T @ second
    leading = first[:, : len(first) // PATIENTS_PER_SLOPE]
    leading = leading - leading.mean(0)
    slopes = torch.linalg.solve(
        leading.T @ leading + 0.05 * share * torch.eye(leading.shape[1]), leading.T @ second
    )
    products = first.T @ (second - leading @ slopes)
    products[: len(slopes)] += share * slopes
    return products


def _sizes(rows: Tensor) -> Tensor:
    """The axes' standard deviations, such that every omic has the same say."""
    return normalize(rows.norm(dim=1), dim=0).clamp(min=1e-4)
