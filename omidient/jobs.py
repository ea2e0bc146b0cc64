"""Independent jobs, on this machine's cores or on a Dask cluster."""

import sys
import warnings
from collections.abc import Callable, Iterable, Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager
from contextvars import ContextVar
from functools import lru_cache, partial
from typing import Any, TypeVar

import joblib
from threadpoolctl import ThreadpoolController

from .cohort.memory import available_memory
from .wording import InputError, Option

Result = TypeVar("Result")

CONNECT_SECONDS = 10
_n_jobs: ContextVar[int] = ContextVar("n_jobs", default=-1)


@contextmanager
def parallel(n_jobs: int | None = None, *, scheduler: Any = None) -> Iterator[None]:
    """Choose where searches, repeated fits, resampling and bootstrap draws run. Results do not depend on it.

    Parameters
    ----------
    n_jobs
        The number of threads; by default one for each core. Fewer run where memory is short.
    scheduler
        The address of a Dask scheduler, or a `distributed.Client`. Its workers need omidient installed.

    Examples
    --------
    >>> with parallel(n_jobs=2):
    ...     run_jobs(pow, [(2, 3), (3, 2)])
    [8, 9]
    """
    if n_jobs is not None and n_jobs < 1 and n_jobs != -1:
        raise InputError(Option("n_jobs"), f" must be at least 1, or -1 for all cores, not {n_jobs!r}.")
    with ExitStack() as stack:
        if scheduler is not None:
            try:
                from distributed import Client
            except ImportError as error:
                raise ValueError("A scheduler needs Dask: install omidient with the extra [dask].") from error
            if not isinstance(scheduler, Client):
                scheduler = stack.enter_context(Client(scheduler, timeout=CONNECT_SECONDS))
            stack.enter_context(warnings.catch_warnings())
            warnings.filterwarnings("ignore", "Sending large graph")
            stack.enter_context(joblib.parallel_config(backend="dask", client=scheduler))
        stack.callback(_n_jobs.reset, _n_jobs.set(n_jobs or -1))
        yield


def within_memory(bytes_each: float) -> AbstractContextManager[None]:
    """Run no more jobs at once than there is memory for, at `bytes_each`."""
    n_threads = joblib.cpu_count() if _n_jobs.get() == -1 else _n_jobs.get()
    return parallel(max(1, min(n_threads, int(available_memory() / bytes_each))))


def run_jobs(
    function: Callable[..., Result], jobs: Iterable[tuple], *, on_done: Callable[[], object] | None = None
) -> list[Result]:
    """Return `function(*job)` for each job, in order, calling `on_done` after each."""
    jobs = list(jobs)
    n_jobs = 1 if len(jobs) == 1 else _n_jobs.get()
    # Each job carries its own data. Passed as arguments, joblib would park it on a worker that may die.
    tasks = (joblib.delayed(_run_alone)(partial(function, *job)) for job in jobs)
    results = []
    # A thread for each job, whatever runs it: the rounding of a product depends on the number of threads.
    with _libraries(len(sys.modules)).limit(limits=1):
        for result in joblib.Parallel(n_jobs, prefer="threads", return_as="generator")(tasks):
            results.append(result)
            if on_done:
                on_done()
    return results


def _run_alone(job: Callable[[], Result]) -> Result:
    """The cores are taken, so a job's own jobs run in turn."""
    token = _n_jobs.set(1)
    try:
        with (
            _libraries(len(sys.modules)).limit(limits=1, user_api="openmp"),
            joblib.parallel_config(backend="sequential"),
        ):
            return job()
    finally:
        _n_jobs.reset(token)


@lru_cache(maxsize=1)
def _libraries(_n_modules: int) -> ThreadpoolController:
    """The loaded libraries that have threads; looked for again only after an import."""
    return ThreadpoolController()
