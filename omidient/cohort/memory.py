"""Refusing a job that would be killed for want of memory."""

import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import psutil

from ..wording import Message

# Smaller jobs are not worth the look.
NEGLIGIBLE = 50_000_000
# The limit and the statistics of this process's control group, as Docker and Slurm set it: version 2, then 1.
CGROUPS = (
    ("", "/sys/fs/cgroup", "memory.max", "anon"),
    ("memory", "/sys/fs/cgroup/memory", "memory.limit_in_bytes", "total_rss"),
)
# As torch, C++, the loader of libraries and Python's threads put it.
EXHAUSTED = re.compile(
    r"can(no|')t allocate|not enough memory|out of memory|bad_alloc|failed to map segment|start new thread",
    re.IGNORECASE,
)


class NotEnoughMemoryError(MemoryError, ValueError):
    """A job was refused before it began, or ran out of memory."""


def require_memory(n_bytes: float, job: str, remedy: str) -> None:
    if n_bytes > NEGLIGIBLE and n_bytes > (free := available_memory()):
        raise NotEnoughMemoryError(
            Message(
                f"{job} needs about {n_bytes / 1e9:,.1f} GB of memory, "
                f"and {max(free, 0) / 1e9:,.1f} GB are free. ",
                remedy,
            )
        )


@contextmanager
def minding_memory(
    job: str, remedy: str = "Use fewer features or samples, or more memory."
) -> Iterator[None]:
    """Where an estimate was too low, turn each library's own failure to allocate into the same refusal."""
    try:
        yield
    except NotEnoughMemoryError:
        raise
    except (MemoryError, RuntimeError, OSError, ImportError) as error:
        if not isinstance(error, MemoryError) and not EXHAUSTED.search(str(error)):
            raise
        raise NotEnoughMemoryError(Message(f"{job} needs more memory than is free. ", remedy)) from None


def available_memory() -> int:
    """The bytes that this process may still take, under the machine's, its own and its container's limits."""
    room = [psutil.virtual_memory().available]
    if psutil.LINUX:
        process = psutil.Process()
        used = process.memory_info()
        for resource, taken in ((psutil.RLIMIT_AS, used.vms), (psutil.RLIMIT_DATA, used.data)):
            if (limit := process.rlimit(resource)[0]) != psutil.RLIM_INFINITY:
                room.append(limit - taken)
        room += _room_in_cgroups()
    return min(room)


def _room_in_cgroups() -> list[int]:
    own = Path("/proc/self/cgroup")
    groups = dict(line.split(":", 2)[1:] for line in own.read_text().splitlines()) if own.exists() else {}
    room = []
    for controller, root, limit_file, statistic in CGROUPS:
        group = Path(groups.get(controller, "/"))
        for folder in (Path(root + os.fspath(level)) for level in (group, *group.parents)):
            if (folder / limit_file).exists() and (
                limit := (folder / limit_file).read_text().strip()
            ) != "max":
                stat = folder / "memory.stat"
                used = dict(map(str.split, stat.read_text().splitlines())) if stat.exists() else {}
                room.append(int(limit) - int(used.get(statistic, 0)))
    return room
