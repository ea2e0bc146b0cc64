"""Progress of a fit: a bar, nothing, or a caller's own display."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from tqdm import tqdm

Progress = bool | Callable[[int, int], object]
# It takes the number of steps just done, one by default.
Advance = Callable[..., object]

N_REPORTS = 50
BAR = "{desc}: {percentage:3.0f}%|{bar}| {elapsed}"


@contextmanager
def tracking(total: int, progress: Progress, label: str) -> Iterator[Advance]:
    """Yield a function to call after each step; a callable `progress` hears (done, total) about 50 times."""
    done = 0
    hidden = progress is not True or not _is_watched()

    def advance(steps: int = 1) -> None:
        nonlocal done
        before, done = done, min(done + steps, total)
        bar.update(done - before)
        if callable(progress) and done * N_REPORTS // total > before * N_REPORTS // total:
            progress(done, total)

    with tqdm(total=total, desc=label, disable=hidden, leave=False, bar_format=BAR, miniters=1) as bar:
        yield advance


@contextmanager
def tracking_part(advance: Advance, steps: int) -> Iterator[Callable[[float], None]]:
    """For a stage that is worth `steps`: yield a function that takes the share of it done so far."""
    done = 0

    def reach(share: float) -> None:
        nonlocal done
        before, done = done, max(done, int(steps * min(share, 1)))
        advance(done - before)

    yield reach
    reach(1)


def _is_watched() -> bool:
    """A terminal or a notebook redraws a bar in place, where a log file would keep every state of it."""
    return sys.stderr.isatty() or type(sys.stderr).__module__.startswith("ipykernel")
