"""The one tuner: candidates for a method's options, each tried on every split of the samples."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import nullcontext
from itertools import product
from typing import Any, TypeVar

import numpy as np

from ..jobs import run_jobs, within_memory
from ..wording import InputError, Option
from .progress import Progress, tracking

Score = TypeVar("Score")


def candidates(space: Mapping[str, Any], n_drawn: int | None = None, seed: int = 0) -> list[dict[str, Any]]:
    """Every combination of the options' values, or so many at random, none twice."""
    levels = {
        name: list(dict.fromkeys(np.ravel(np.array(own, object)).tolist())) for name, own in space.items()
    }
    if empty := [name for name, values in levels.items() if not values]:
        raise InputError(Option(empty[0]), " needs at least one value.")
    if n_drawn is None:
        return [dict(zip(levels, values, strict=True)) for values in product(*levels.values())]
    from sklearn.model_selection import ParameterGrid, ParameterSampler

    return list(ParameterSampler(levels, min(n_drawn, len(ParameterGrid(levels))), random_state=seed))


def try_candidates(
    trial: Callable[..., Score],
    candidates: Iterable[Any],
    splits: Sequence[Sequence[Any]],
    progress: Progress = False,
    label: str = "",
    *,
    bytes_each: float = 0,
) -> list[list[Score]]:
    """For each candidate, `trial(candidate, *split)` of each split. The trials are independent jobs."""
    jobs = [(candidate, *split) for candidate, split in product(candidates, splits)]
    with (
        within_memory(bytes_each) if bytes_each else nullcontext(),
        tracking(len(jobs), progress, label) as on_done,
    ):
        scores = run_jobs(trial, jobs, on_done=on_done)
    return [scores[start : start + len(splits)] for start in range(0, len(jobs), len(splits))]
