"""Leading principal components, by the cheapest exact or randomised route."""

from contextlib import suppress

import torch
from torch import Tensor

from .blocked import Blocked
from .threads import one_thread


@one_thread()
def eigen(symmetric: Tensor) -> tuple[Tensor, Tensor]:
    """Eigenvalues in ascending order, and their vectors."""
    with suppress(torch.linalg.LinAlgError):  # type: ignore[attr-defined]
        values, vectors = torch.linalg.eigh(symmetric)
        if vectors.isfinite().all():
            return values, vectors
    # In single precision, the solver may fail on many eigenvalues that are next to zero.
    values, vectors = torch.linalg.eigh(symmetric.double())
    return values.to(symmetric.dtype), vectors.to(symmetric.dtype)


def leading_components(matrix: Tensor | Blocked, rank: int) -> Tensor:
    """Return orthonormal columns (rows x at most `rank`): the left singular vectors that are not null."""
    blocked = Blocked.of(matrix) if isinstance(matrix, Tensor) else matrix
    n_rows, n_columns = blocked.shape
    if min(n_rows, n_columns) > 3 * rank + 100:
        return _randomised(blocked, rank)
    if n_rows <= n_columns:
        return _signed(_leading_vectors(gram(blocked), rank))
    tall = matrix if isinstance(matrix, Tensor) else matrix.whole()
    return _signed(torch.linalg.qr(tall @ _leading_vectors(tall.T @ tall, rank)).Q)


def padded_components(matrix: Tensor, rank: int) -> Tensor:
    """`leading_components` of a matrix with rows and columns of zeros, which slow a solver or stall it."""
    rows, columns = matrix.any(1), matrix.any(0)
    if not rows.any():
        return torch.eye(len(matrix), 1)
    leading = leading_components(matrix[rows][:, columns], rank)
    return leading.new_zeros(len(matrix), leading.shape[1]).index_put_((rows,), leading)


def within_span(vectors: Tensor, rows: Tensor) -> Tensor:
    """The combinations of `rows` that lie nearest to `vectors`. Storing them adds no axis to `rows`."""
    values, rotation = eigen(gram(Blocked.of(rows)))
    inverse = torch.where(values > 1e-6 * values[-1], 1 / values, 0)
    return (vectors @ rows.T) @ (rotation * inverse) @ rotation.T @ rows


def gram(matrix: Blocked) -> Tensor:
    """The inner products of the rows."""
    return matrix.total(lambda block, _: block @ block.T)


def _leading_vectors(symmetric: Tensor, rank: int) -> Tensor:
    values, vectors = eigen(symmetric)
    # Single precision cannot tell smaller eigenvalues from zero.
    rank = max(1, min(rank, int((values > 1e-6 * values[-1]).sum())))
    return vectors[:, -rank:].flip(1)


def _signed(vectors: Tensor) -> Tensor:
    """A solver may return either sign; results must not depend on which."""
    return vectors * torch.where(vectors.pow(3).sum(0) < 0, -1, 1)


def _randomised(matrix: Blocked, rank: int) -> Tensor:
    """Subspace iteration (Halko, Martinsson and Tropp, 2011), from a fixed start."""
    n_rows, n_columns = matrix.shape
    start = torch.randn(n_rows, rank + 16, generator=torch.Generator().manual_seed(0))
    # One pass over a wide matrix costs less than six.
    inner = gram(matrix) if n_rows < min(n_columns, 12 * rank) else None

    def multiplied(basis: Tensor) -> Tensor:
        return matrix.total(lambda block, _: block @ (block.T @ basis)) if inner is None else inner @ basis

    for _ in range(3 if rank < 200 else 2):
        start = torch.linalg.qr(multiplied(start)).Q
    reduced = matrix.map(lambda block, _: start.T @ block, start.shape[1])
    return start @ _signed(
        _leading_vectors(gram(reduced) if inner is None else start.T @ inner @ start, rank)
    )
