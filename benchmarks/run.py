"""OMIDIENT beside its peers on every .h5mu of a folder, with default settings.

python benchmarks/run.py FOLDER [--cohorts NAME ...] [--tasks subtyping imputation intervals ...]
"""

import argparse
import warnings
from pathlib import Path

import pandas as pd
import protocol
from tqdm import tqdm

from omidient.io.h5mu import read_h5mu

TASKS = ("subtyping", "imputation", "intervals", "simulation")


def show(title: str, rows: list[protocol.Row], index: str | list[str], values: list[str]) -> None:
    for value in values:
        print(
            f"\n{title}: {value}\n{protocol.by_cohort(rows, index, value).round(3).to_string()}", flush=True
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("folder", type=Path)
    parser.add_argument("--cohorts", nargs="+", help="file names without .h5mu (default: all)")
    parser.add_argument("--tasks", nargs="+", choices=TASKS, default=TASKS)
    parser.add_argument("--label", default="subtype", help="the obs column with the known classes")
    parser.add_argument("--seeds", type=int, default=3)
    args = parser.parse_args()
    warnings.simplefilter("ignore")
    names = args.cohorts or sorted(path.stem for path in args.folder.glob("*.h5mu"))
    if not names:
        parser.error(f"{args.folder} holds no .h5mu file")
    cohorts = {name: protocol.complete_samples(read_h5mu(args.folder / f"{name}.h5mu")) for name in names}
    seeds = range(args.seeds)

    def subtyping(title: str, cohorts: dict, label: str) -> None:
        runs = [(name, seed) for name, mdata in cohorts.items() if label in mdata.obs for seed in seeds]
        rows = [
            row | {"cohort": name}
            for name, seed in tqdm(runs, desc=title, leave=False)
            for row in protocol.subtyping(cohorts[name], label, seed)
        ]
        if rows:
            show(title, rows, "method", ["NMI", "F1", "seconds"])

    if "subtyping" in args.tasks:
        subtyping("Subtyping", cohorts, args.label)
    if "imputation" in args.tasks:
        rows = [
            row | {"cohort": name}
            for name in tqdm(cohorts, desc="Imputation", leave=False)
            for seed in seeds
            for row in protocol.imputation(cohorts[name], seed)
        ]
        show("Imputation", rows, ["hidden", "method"], ["r2", "pearson", "spearman"])
    if "intervals" in args.tasks:
        runs = [(name, seed) for name in cohorts for seed in seeds]
        rows = [
            row | {"cohort": name} for name, seed in runs for row in protocol.intervals(cohorts[name], seed)
        ]
        show("Intervals", rows, ["hidden", "scale"], ["coverage"])
    if "simulation" in args.tasks:
        factors = pd.DataFrame([row for seed in seeds for row in protocol.private_factors(seed)])
        print(f"\nPrivate factors\n{factors.drop(columns='omic').agg(['mean', 'min']).round(3).to_string()}")
        subtyping("Simulated subtypes", protocol.hard_simulations(), "subtype")


if __name__ == "__main__":
    main()
