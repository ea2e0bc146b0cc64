"""Leading principal components, by the cheapest exact or randomised route."""

import torch
from torch import Tensor

from .threads import one_thread


@one_thread()
def eigen(symmetric: Tensor) -> tuple[Tensor, Tensor]:
    """Eigenvalues in ascending order, and their vectors."""
    return torch.linalg.eigh(symmetric)


def leading_components(matrix: Tensor, rank: int) -> Tensor:
    """Return orthonormal columns (rows x at most `rank`): the left singular vectors that are not null."""
    n_rows, n_columns = matrix.shape
    if min(n_rows, n_columns) > 3 * rank + 100:
        return _randomised(matrix, rank)
    wide = n_rows <= n_columns
    values, vectors = eigen(matrix @ matrix.T if wide else matrix.T @ matrix)
    # Single precision cannot tell smaller eigenvalues from zero.
    rank = max(1, min(rank, int((values > 1e-6 * values[-1]).sum())))
    vectors = vectors[:, -rank:].flip(1)
    if not wide:
        vectors = torch.linalg.qr(matrix @ vectors).Q
    # A solver may return either sign; results must not depend on which.
    return vectors * torch.where(vectors.pow(3).sum(0) < 0, -1, 1)


def _randomised(matrix: Tensor, rank: int) -> Tensor:
    """Subspace iteration (Halko, Martinsson and Tropp, 2011), from a fixed start."""
    start = torch.randn(len(matrix), rank + 16, generator=torch.Generator().manual_seed(0))
    # One pass over a wide matrix costs less than six.
    gram = matrix @ matrix.T if len(matrix) < min(matrix.shape[1], 12 * rank) else None
    for _ in range(3 if rank < 200 else 2):
        start = torch.linalg.qr(matrix @ (matrix.T @ start) if gram is None else gram @ start).Q
    return start @ leading_components(start.T @ matrix, rank)
