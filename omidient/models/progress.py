"""Progress of a fit: a bar, nothing, or a caller's own display."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from itertools import count

from tqdm import tqdm

Progress = bool | Callable[[int, int], object]


@contextmanager
def tracking(total: int, progress: Progress, label: str) -> Iterator[Callable[[], object]]:
    """Yield a function to call after each step; a callable `progress` hears (done, total) about 50 times."""
    if not callable(progress):
        with tqdm(total=total, desc=label, disable=not progress, leave=False, unit="step") as bar:
            yield bar.update
        return
    counter = count(1)

    def advance() -> None:
        done = next(counter)
        if done % max(1, total // 50) == 0 or done == total:
            progress(done, total)

    yield advance
