"""ISM and ILSM on arrays: NMF, sparse loadings, an embedding of each view, CP and straightening."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from ...cohort.disclosure import FEWEST_PATIENTS, MAX_LEVERAGE, own_axes
from ...jobs import run_jobs
from .nmf import nmf, random_start, singular_start
from .solver import SWEEPS, TOLERANCE, View, descend, joint_equations, peaks, relative_error
from .tensor import decompose, unfolded_start

EMBEDDING_STEPS = 20
SCORING_SWEEPS = 30
# Straightening has no objective: it buys zeros with error, and may spend this share of it.
ERROR_ALLOWANCE = 0.02
SETTLED_ROUNDS = 3


@dataclass(frozen=True)
class Settings:
    n_components: int
    n_embedding: int
    sparsity: float
    n_starts: int
    n_rounds: int
    seed: int


@dataclass(frozen=True)
class Factors:
    """Each array has a row for each component. `scores` are the best for these `loadings`."""

    scores: np.ndarray
    loadings: list[np.ndarray]
    weights: np.ndarray
    error: float

    @property
    def zero_share(self) -> float:
        return float((np.hstack(self.loadings) == 0).mean())


def integrate(
    views: list[View], settings: Settings, on_step: Callable[[], object]
) -> tuple[Factors, pd.DataFrame]:
    """ISM: straighten the start that fits best. Also returns the history."""
    jobs = [(views, settings, number) for number in range(settings.n_starts)]
    starts = run_jobs(_start, jobs, on_done=on_step)
    best = int(np.argmin([start.error for start in starts]))
    ((factors, trail),) = run_jobs(_straighten, [(views, starts[best], settings)], on_done=on_step)
    rows = [(number + 1, 0, start.error, start.zero_share) for number, start in enumerate(starts)]
    rows += [(best + 1, number + 1, *measures) for number, measures in enumerate(trail)]
    history = pd.DataFrame(rows, columns=["start", "round", "error", "zero_share"])
    kept = history.index[(history["start"] == best + 1) & (history["error"] == factors.error)][-1]
    return factors, history.assign(kept=history.index == kept)


def integrate_latents(
    views: list[View], settings: Settings, on_step: Callable[[], object]
) -> tuple[Factors, pd.DataFrame]:
    """ILSM: ISM on the scores of a separate NMF of each view."""
    reduced = run_jobs(_reduce, [(view, settings) for view in views], on_done=on_step)
    factors, history = integrate([latent for latent, _ in reduced], settings, on_step)
    loadings = [_flushed(part @ basis) for part, (_, basis) in zip(factors.loadings, reduced, strict=True)]
    return scored(views, factors.scores, loadings, factors.weights), history


def of_many_patients(views: list[View], factors: Factors) -> Factors:
    """Take each view out of the factors that rest on a few of its samples, and so resemble those.

    A loading is a mean of samples, weighted by their scores: sum(score)^2 / sum(score^2) of them in effect.
    """
    loadings = []
    for view, part in zip(views, factors.loadings, strict=True):
        scores = factors.scores[:, view.present].astype(float)
        squares = np.square(scores).sum(axis=1)
        fewest = min(FEWEST_PATIENTS, scores.shape[1] / 2)
        strength = squares * np.square(part).sum(axis=1) * (scores.sum(axis=1) ** 2 >= fewest * squares)
        strength[np.argsort(-strength, kind="stable")[max(2, own_axes(scores.shape[1])) :]] = 0
        loadings.append(
            _without_loners(view, factors.scores * (strength > 0)[:, None], part * (strength > 0)[:, None])
        )
    if all(map(np.array_equal, loadings, factors.loadings)):
        return factors
    scores = factors.scores * np.hstack(loadings).any(axis=1, keepdims=True)
    return scored(views, scores, loadings, factors.weights)


def _without_loners(view: View, scores: np.ndarray, loadings: np.ndarray) -> np.ndarray:
    """Loadings learnt anew without the samples that several factors, taken together, single out."""
    used = view.present.copy()
    # Leaving some out raises the leverage of the rest, but most of them must stay.
    while 3 * used.sum() > 2 * view.present.sum():
        own = (scores * used).astype(float)
        leverage = (own * (np.linalg.pinv(own @ own.T, 1e-10, hermitian=True) @ own)).sum(axis=0)
        if leverage.max() <= MAX_LEVERAGE:
            break
        used[leverage.argmax()] = False
    if (used == view.present).all():
        return loadings
    anew = np.zeros_like(loadings)
    descend(anew, *view.for_loadings(scores * used), loadings > 0, SCORING_SWEEPS)
    return anew


def sparsify(loadings: list[np.ndarray], coefficient: float) -> list[np.ndarray]:
    """Zero what lies below `coefficient` times each component's m-th largest loading, over all views.

    m is the effective number of loadings: their inverse Herfindahl-Hirschman index.

    >>> sparsify([np.array([[4.0, 0.1]]), np.array([[0.5, 3.0]])], 0.8)
    [array([[4., 0.]]), array([[0., 3.]])]
    """
    whole = np.hstack(loadings)
    counts = np.round(whole.sum(axis=1, keepdims=True) ** 2 / peaks(np.square(whole).sum(1, keepdims=True)))
    levels = np.take_along_axis(np.sort(whole, axis=1), -counts.astype(int).clip(1), axis=1)
    return [part * (part >= coefficient * levels) for part in loadings]


def _start(views: list[View], settings: Settings, number: int) -> Factors:
    rng = np.random.default_rng([settings.seed, number])
    rank = min(settings.n_embedding, sum(view.values.shape[1] for view in views))
    scores, loadings = nmf(views, (random_start if number else singular_start)(views, rank, rng))
    return _round(views, scores, sparsify(loadings, settings.sparsity), settings, rng)


def _straighten(
    views: list[View], factors: Factors, settings: Settings
) -> tuple[Factors, list[tuple[float, float]]]:
    """Return the last round within the allowance, and the error and share of zeros of each round."""
    rng, limit = np.random.default_rng(settings.seed), factors.error * (1 + ERROR_ALLOWANCE)
    trail: list[tuple[float, float]] = []
    for _ in range(settings.n_rounds):
        following = _round(views, factors.scores, factors.loadings, settings, rng)
        trail.append((following.error, following.zero_share))
        if following.error > limit:
            break
        factors = following
        if [share for _, share in trail[-SETTLED_ROUNDS:]] == [factors.zero_share] * SETTLED_ROUNDS:
            break
    return factors, trail


def _round(
    views: list[View],
    scores: np.ndarray,
    loadings: list[np.ndarray],
    settings: Settings,
    rng: np.random.Generator,
) -> Factors:
    embedded = [_embed(view, scores, part) for view, part in zip(views, loadings, strict=True)]
    slices, patterns = [latent for latent, _ in embedded], np.eye(len(scores), dtype=np.float32)
    if len(scores) != settings.n_components:
        scores, patterns = unfolded_start(slices, settings.n_components, rng)
    scores, patterns, weights = decompose(slices, scores, patterns)
    loadings = [(patterns * w[:, None]) @ basis for w, (_, basis) in zip(weights.T, embedded, strict=True)]
    return scored(views, scores, sparsify(loadings, settings.sparsity), weights)


def _embed(view: View, scores: np.ndarray, loadings: np.ndarray) -> tuple[View, np.ndarray]:
    """Refit one view by itself. Zeros stay zero, which keeps its components aligned with the others'."""
    scores, loadings = _flushed(scores), loadings.copy()
    active, loaded = scores > 0, loadings > 0
    for _ in range(EMBEDDING_STEPS):
        gain = descend(loadings, *view.for_loadings(scores), loaded, SWEEPS)
        gain += descend(scores, *view.for_scores(loadings), active, SWEEPS)
        if gain < TOLERANCE * view.total:
            break
    return _as_view(view, scores, loadings)


def _reduce(view: View, settings: Settings) -> tuple[View, np.ndarray]:
    rank = min(settings.n_embedding, view.values.shape[1])
    scores, (loadings,) = nmf([view], singular_start([view], rank, np.random.default_rng(settings.seed)))
    return _as_view(view, scores, loadings)


def _as_view(view: View, scores: np.ndarray, loadings: np.ndarray) -> tuple[View, np.ndarray]:
    """The scores of `view` as a view in turn, each peaking at 1, and the loadings that lead back."""
    scores = scores * view.present * loadings.any(axis=1, keepdims=True)
    peak = peaks(scores)
    return replace(View.of((scores / peak).T.copy()), present=view.present), loadings * peak


def _flushed(factor: np.ndarray) -> np.ndarray:
    """A copy without round-off, which would pass for a part of a component and grow."""
    return factor * (factor > 1e-5 * peaks(factor))


def scored(views: list[View], scores: np.ndarray, loadings: list[np.ndarray], weights: np.ndarray) -> Factors:
    scores = scores.copy()
    descend(scores, *joint_equations(views, loadings), None, SCORING_SWEEPS)
    return Factors(scores, loadings, weights, relative_error(views, scores, loadings))
