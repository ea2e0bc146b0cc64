"""Progress of a fit: a bar, nothing, or a caller's own display."""

from collections.abc import Callable, Iterator

from tqdm import tqdm

Progress = bool | Callable[[int, int], object]


def steps(total: int, progress: Progress, label: str) -> Iterator[int]:
    """Count to `total`; a callable `progress` is told (done, total) about fifty times."""
    if not callable(progress):
        yield from tqdm(range(total), desc=label, disable=not progress, leave=False, unit="step")
        return
    for step in range(total):
        yield step
        if (step + 1) % max(1, total // 50) == 0 or step + 1 == total:
            progress(step + 1, total)
