"""Means of five or more like patients, which stand in for the patients that a kernel machine would keep."""

import numpy as np

from ...cohort.disclosure import FEWEST_PATIENTS


def group_means(codes: np.ndarray, outputs: np.ndarray, most: int) -> np.ndarray:
    """The mean codes of at most `most` groups, of patients alike in code and in a machine's outputs."""
    balance = np.sqrt(codes.var(axis=0).sum() / max(outputs.var(axis=0).sum(), 1e-12))
    points = np.hstack([codes, balance * outputs])
    groups = _cut(points, np.arange(len(codes)), max(1, min(most, len(codes) // FEWEST_PATIENTS)))
    return np.array([codes[rows].mean(axis=0) for rows in groups])


def _cut(points: np.ndarray, rows: np.ndarray, n_groups: int) -> list[np.ndarray]:
    """Halve along the principal axis again and again, so that the groups end equal in size."""
    if n_groups == 1:
        return [rows]
    centred = points[rows] - points[rows].mean(axis=0)
    along = centred @ np.linalg.eigh(centred.T @ centred)[1][:, -1]
    order, half = rows[np.argsort(along * np.sign(np.sum(along**3) or 1), kind="stable")], n_groups // 2
    first, second = np.split(order, [len(rows) * half // n_groups])
    return _cut(points, first, half) + _cut(points, second, n_groups - half)
