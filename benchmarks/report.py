"""Time `om.write_report` beside the fit, and as the cohort grows. Times are CPU seconds."""

import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np
from mudata import MuData

import omidient as om


def seconds(function: Callable, *arguments: object, **options: object) -> float:
    start = time.process_time()
    function(*arguments, **options)
    return time.process_time() - start


def measure(name: str, mdata: MuData, path: Path, use_rep: str) -> None:
    spent = min(seconds(om.write_report, mdata, path, use_rep=use_rep, overwrite=True) for _ in range(2))
    print(f"{name}: page {spent:.1f} s, {path.stat().st_size / 1e6:.2f} MB")


def main(path: Path) -> None:
    mdata = om.datasets.brca()
    model = om.tl.omidient(mdata, progress=False)
    fit = seconds(om.tl.omidient, mdata, progress=False)
    options = {"survival": ("time", "event"), "labels": "subtype", "gene_sets": "go"}
    analyses = seconds(om.tl.analyse, mdata, model, **options)
    print(f"Breast cancer: fit {fit:.1f} s, all analyses {analyses:.1f} s")
    measure("Breast cancer", mdata, path, "X_omidient")
    for n in (100_000, 1_000_000):
        mdata = om.datasets.simulate(n_samples=n, n_features={"a": 12, "b": 12}, private_factors=())
        mdata.obsm["X_a"] = mdata["a"].X
        mdata.obs["time"], mdata.obs["event"] = np.random.default_rng(0).exponential(size=n), 1
        om.tl.analyse(mdata, use_rep="X_a", k=4, survival=("time", "event"))
        measure(f"{n:,} samples", mdata, path, "X_a")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        main(Path(folder, "report.html"))
