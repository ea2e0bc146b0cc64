"""When torch may use threads.

On small arrays they only wait for each other, and they spin as they wait: on a busy machine, or with two
fits side by side, that slows a fit a hundredfold.
"""

from collections.abc import Iterable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext

import numpy as np
import torch

LARGE_COHORT = 10_000_000


@contextmanager
def one_thread() -> Iterator[None]:
    threads = torch.get_num_threads()
    torch.set_num_threads(1)
    try:
        yield
    finally:
        torch.set_num_threads(threads)


def threads_for(arrays: Iterable[np.ndarray]) -> AbstractContextManager[None]:
    return nullcontext() if sum(array.size for array in arrays) > LARGE_COHORT else one_thread()
