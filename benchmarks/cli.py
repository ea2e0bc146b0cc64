"""Processor time of starting beside torch and scanpy, and of reading and writing tables beside pandas.

python benchmarks/cli.py
"""

import os
import shlex
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

import omidient as om
from omidient.io.spreadsheet import write_csv

STARTS = ["-c 'import torch, scanpy'", "-c 'import omidient'", "-m omidient --help"]
SHAPES = [(60_000, 50), (5_000, 600), (50, 60_000)]


def seconds(work: Callable[[], object]) -> float:
    def clock() -> float:
        return time.process_time() + os.times().children_user + os.times().children_system

    start = clock()
    work()
    return clock() - start


def time_starts() -> None:
    for line in STARTS:
        run = partial(subprocess.run, [sys.executable, *shlex.split(line)], check=True, capture_output=True)
        print(f"{line:<30}{seconds(run):6.2f} s", flush=True)


def time_tables(path: Path) -> None:
    for shape in SHAPES:
        values = np.random.default_rng(0).normal(size=shape).astype(np.float32).round(4)
        table = pd.DataFrame(values).add_prefix("c").add_prefix("r", axis=0).reset_index()
        work = {
            "write": partial(write_csv, table, path),
            "pandas writes": partial(table.to_csv, path, index=False),
            "read": partial(om.read_omics, {"omic": path}, orientation="features-in-rows"),
            "pandas reads": partial(pd.read_csv, path, index_col=0),
        }
        # The first run of each also loads its libraries.
        times = {
            name: min(seconds(step) for _ in range(3 if "read" in name else 1)) for name, step in work.items()
        }
        ratio = f"reads {times['pandas reads'] / times['read']:.1f} times as fast"
        print(shape, *(f"{name} {spent:.2f} s" for name, spent in times.items()), ratio, sep=", ", flush=True)


if __name__ == "__main__":
    time_starts()
    with tempfile.TemporaryDirectory() as scratch:
        time_tables(Path(scratch, "table.csv"))
