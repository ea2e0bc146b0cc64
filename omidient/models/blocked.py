"""A samples x features matrix that is made a block of features at a time, so that it is never held whole."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
import torch
from torch import Tensor

from ..cohort import Omic, Scaler, blocks

# Up to this size a matrix is made once and kept; beyond it, each pass makes it again.
HELD_VALUES = 50_000_000
# A wider omic is represented by a panel of its features where a sample of them will do.
WIDEST_WHOLE, PANEL = 65_536, 16_384


@dataclass(frozen=True)
class Blocked:
    shape: tuple[int, int]
    # The given columns. They may be a view, so they are never written to.
    take: Callable[[slice], Tensor]

    @classmethod
    def of(cls, matrix: Tensor) -> Self:
        return cls((matrix.shape[0], matrix.shape[1]), lambda columns: matrix[:, columns])

    @classmethod
    def scores(cls, omic: Omic, scaler: Scaler) -> Self:
        """The z-scores of an omic that is in memory, NaN where missing."""
        depth = scaler.scale.depth(omic)
        return cls(omic.shape, lambda c: torch.from_numpy(scaler.standardise(omic.block(c), c, depth)))

    def __iter__(self) -> Iterator[tuple[slice, Tensor]]:
        return ((columns, self.take(columns)) for columns in blocks(self.shape[1], self.shape[0]))

    def map(self, change: Callable[[Tensor, slice], Tensor], n_rows: int | None = None) -> Self:
        """Apply `change(block, columns)`, which treats each column by itself."""
        return type(self)((n_rows or self.shape[0], self.shape[1]), lambda c: change(self.take(c), c))

    def rows(self, mask: Tensor) -> Self:
        return self if mask.all() else self.map(lambda block, _: block[mask], int(mask.sum()))

    def columns(self, wanted: np.ndarray) -> Tensor:
        """The columns at some ascending positions, read a block at a time."""
        parts = [torch.empty(self.shape[0], 0)]
        for span in blocks(self.shape[1], self.shape[0]):
            if len(inside := wanted[(wanted >= span.start) & (wanted < span.stop)]):
                parts.append(self.take(slice(int(inside[0]), int(inside[-1]) + 1))[:, inside - inside[0]])
        return torch.cat(parts, dim=1)

    def thinned(self, most: int) -> Self:
        """Evenly spaced columns, at most so many."""
        step = -(-self.shape[1] // most)
        shape = self.shape[0], -(-self.shape[1] // step)
        return type(self)(shape, lambda c: self.take(slice(c.start * step, c.stop * step, step)))

    def held(self) -> Self:
        """The same matrix, kept in memory if it is small."""
        return self.of(self.whole()) if self.shape[0] * self.shape[1] <= HELD_VALUES else self

    def whole(self) -> Tensor:
        return self.collect(lambda block, _: (block,))[0]

    def collect(self, measure: Callable[[Tensor, slice], Sequence[Tensor]]) -> list[Tensor]:
        """Gather in one pass the results of `measure(block, columns)`, whose last axes are the columns."""
        results: list[Tensor] = []
        for columns, block in self:
            parts = measure(block, columns)
            if block.shape[1] == self.shape[1]:
                return list(parts)
            results = results or [part.new_empty(*part.shape[:-1], self.shape[1]) for part in parts]
            for result, part in zip(results, parts, strict=True):
                result[..., columns] = part
        return results

    def total(self, measure: Callable[[Tensor, slice], Tensor]) -> Tensor:
        """Sum `measure(block, columns)` over the blocks."""
        terms = (measure(block, columns) for columns, block in self)
        return sum(terms, next(terms))


def panel(n_features: int) -> slice:
    """All the features, or of very many an evenly spaced choice."""
    return slice(0, n_features, 1 if n_features <= WIDEST_WHOLE else -(-n_features // PANEL))
