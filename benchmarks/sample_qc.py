"""Swap 5% of one omic's samples in every .h5mu of a folder that has RNA, and count what is found.

    python benchmarks/sample_qc.py FOLDER [--cohorts NAME ...] [--seeds 3]

`found` is with the right partner, and `decided` in the right omic alone. `others` is the share of the
remaining samples whose label is doubted; `as_given` is that of the cohort without planted swaps.
"""

import argparse
import time
import warnings
from collections.abc import Callable, Iterator
from pathlib import Path

import numpy as np
import pandas as pd
from mudata import MuData

import omidient as om
from omidient.cohort import align
from omidient.io.h5mu import read_h5mu

SWAPPED = 0.05
OF_LABELS = ["swap", "mislabel", "mismatch"]


def with_swaps(mdata: MuData, omic: str, seed: int) -> tuple[MuData, dict[str, str]]:
    ids = mdata.obs_names[align(mdata, omics=[omic]).omics[omic].present]
    pairs = np.random.default_rng(seed).choice(ids, (max(1, round(SWAPPED * len(ids) / 2)), 2), replace=False)
    partners = {a: b for pair in pairs for a, b in (pair, pair[::-1])}
    changed = mdata[omic].copy()
    changed.obs_names = [partners.get(name, name) for name in changed.obs_names]
    return MuData({**mdata.mod, omic: changed}), partners


def seconds(work: Callable[[], object]) -> float:
    start = time.process_time()
    work()
    return time.process_time() - start


def rows_of(mdata: MuData, seeds: int) -> Iterator[dict[str, object]]:
    given = om.pp.sample_qc(mdata)
    powers = mdata.uns["omidient_sample_qc"]["omics"].set_index("omic")["power"]
    whole = {
        "as_given": given["sample"][given["problem"].isin(OF_LABELS)].nunique() / mdata.n_obs,
        "time_over_fit": seconds(lambda: om.pp.sample_qc(mdata))
        / seconds(lambda: om.tl.omidient(mdata, progress=False)),
    }
    for omic in mdata.mod:
        for seed in range(seeds):
            changed, partners = with_swaps(mdata, omic, seed)
            table = om.pp.sample_qc(changed)
            planted = table["sample"].isin(list(partners))
            right = table[planted & (table["partner"] == table["sample"].map(partners))]
            sole = right.drop_duplicates("sample", keep=False)
            others = table["sample"][~planted & table["problem"].isin(OF_LABELS)]
            flagged = table["sample"][~planted]
            yield whole | {
                "samples": mdata.n_obs,
                "omic": omic,
                "found": (right["omic"] == omic).sum() / len(partners),
                "decided": (sole["omic"] == omic).sum() / len(partners),
                "stated_power": powers[omic],
                "others": others.nunique() / (mdata.n_obs - len(partners)),
                "others_any_problem": flagged.nunique() / (mdata.n_obs - len(partners)),
            }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--cohorts", nargs="+")
    parser.add_argument("--seeds", type=int, default=3)
    options = parser.parse_args()
    warnings.simplefilter("ignore")
    # The first fit loads torch, which is no part of its time.
    om.tl.omidient(om.datasets.simulate(), progress=False)
    for path in sorted(options.folder.glob("*.h5mu")):
        if path.stem in (options.cohorts or [path.stem]) and "mrna" in (mdata := read_h5mu(path)).mod:
            means = pd.DataFrame(rows_of(mdata, options.seeds)).groupby("omic", sort=False).mean()
            print(means.rename_axis(columns=path.stem, index=None).round(3).to_string(), flush=True)


if __name__ == "__main__":
    main()
