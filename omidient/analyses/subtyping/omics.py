"""The omics behind a latent, in brief: a witness against what the latent alone would suggest."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from sklearn.utils.extmath import randomized_svd

from ...cohort import Omic, Scaler

MOST_FEATURES, N_COMPONENTS = 5_000, 30
# One wild value must not make a component of its own.
MAX_SCORE = 4
MOST_PREDICTORS, SAMPLES_PER_PREDICTOR = 60, 4
# Omics that explain less of a latent are not what it was made from.
LEAST_EXPLAINED = 0.3


@dataclass(frozen=True)
class Sketch:
    """One omic of some samples."""

    kind: str
    present: np.ndarray
    # Of the samples that have it: z-scores of evenly spaced features, with gaps at 0.
    scores: np.ndarray
    # Of all samples: principal components, scaled as if the omic's variance were 1; NaN where it is absent.
    components: np.ndarray

    @classmethod
    def of(cls, omic: Omic, kind: str | None) -> Self:
        thinned = omic.sorted().select(slice(None, None, -(-omic.shape[1] // MOST_FEATURES)))
        measured = thinned.take(omic.present).loaded()
        scaler = Scaler.learn(measured, kind)
        scores = scaler.standardise(measured.block(), depth=scaler.scale.depth(measured))
        scores = np.nan_to_num(scores, copy=False).clip(-MAX_SCORE, MAX_SCORE, out=scores)
        scores -= scores.mean(axis=0)
        axes, strengths, _ = randomized_svd(
            scores, min(N_COMPONENTS, *scores.shape), n_iter=2, random_state=0
        )
        components = np.full((len(omic.present), len(strengths)), np.nan)
        components[omic.present] = axes * strengths * np.sqrt(len(scores)) / (np.linalg.norm(scores) or 1)
        return cls(scaler.scale.kind, omic.present, scores, components)


def straightened(points: np.ndarray, sketches: list[Sketch], rows: np.ndarray) -> np.ndarray:
    """The part of a latent's `rows` that is linear in the omics' leading components.

    A latent may bend what is continuous: rows of equal length push a gradient's ends apart, and leave a gap
    between them; and they hide how extreme a sample is. A linear map of the omics does neither.
    """
    centred = points - points.mean(axis=0)
    # A common mutation parts any cohort in two.
    parts = [sketch.components[rows] for sketch in sketches if sketch.kind != "binary"]
    if not parts or not centred.any():
        return centred
    components = np.hstack([_filled(part, centred) for part in parts])
    axes, strengths, _ = np.linalg.svd(components - components.mean(axis=0), full_matrices=False)
    n_axes = min(
        MOST_PREDICTORS, len(points) // SAMPLES_PER_PREDICTOR, np.sum(strengths > 1e-6 * strengths[0])
    )
    linear = axes[:, :n_axes] @ (axes[:, :n_axes].T @ centred)
    unexplained = np.square(centred - linear).sum() / np.square(centred).sum() / (1 - n_axes / len(points))
    return linear if 1 - unexplained >= LEAST_EXPLAINED else centred


def _filled(components: np.ndarray, points: np.ndarray) -> np.ndarray:
    """Absent rows as the latent predicts them. At the mean, they would make a cluster of their own."""
    absent = np.isnan(components[:, 0])
    if absent.any():
        design = np.column_stack([np.ones(len(points)), points / points.std()])
        known = design[~absent]
        slopes = np.linalg.solve(known.T @ known + np.eye(design.shape[1]), known.T @ components[~absent])
        components[absent] = design[absent] @ slopes
    return components
