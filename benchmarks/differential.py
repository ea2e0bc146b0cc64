"""Differential analysis against limma, and its and survival's p-values where there is nothing to find.

    python benchmarks/differential.py FOLDER [--tasks speed null survival]

Times are CPU seconds; set OMP_NUM_THREADS=1.
"""

import argparse
import time
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd

import omidient as om
from omidient.analyses.survival.groups import compare_groups
from omidient.cohort import read_outcome
from omidient.io.h5mu import read_h5mu
from omidient.r.session import call

# Only limma's own calls are timed, on a matrix that R already holds.
LIMMA = """function(y, group, plate, groups) {
    y <- t(y)
    seconds <- system.time(tables <- lapply(groups, function(own) {
        fit <- limma::lmFit(y, model.matrix(~ factor(plate) + I(group == own)))
        limma::topTable(limma::eBayes(fit), ncol(fit), Inf, sort.by = "none")
    }), gcFirst = FALSE)
    c(seconds[[1]] + seconds[[2]], tables[[1]]$t)
}"""
NULL = {
    "brca769": ["mrna", "meth", "mirna"],
    "panel/cptac_ucec": ["mrna", "protein", "phospho"],
    "panel/tcga_luad": ["mrna", "protein", "mutation", "cnv"],
    "panel/covid_overmyer": ["metabolite"],
}


def speed(folder: Path) -> Iterator[dict]:
    wide = om.datasets.simulate(n_samples=500, n_features={"mrna": 20_000, "other": 10}, subtypes=4)
    colon = read_h5mu(folder / "panel/cptac_coad.h5mu")
    cases = [("simulated", wide, "mrna"), ("brca769", read_h5mu(folder / "brca769.h5mu"), "mrna")]
    for name, mdata, omic in [*cases, ("cptac_coad", colon, "mrna"), ("cptac_coad", colon, "protein")]:
        values, subtype = mdata[omic].to_df(), mdata.obs["subtype"].cat.codes
        mdata.obs["plate"] = np.random.default_rng(0).integers(5, size=mdata.n_obs).astype(str)
        rows = values.index[subtype[values.index] >= 0]
        for two in (False, True):
            mdata.obs["group"] = (subtype.clip(upper=1) if two else subtype).astype(str).mask(subtype < 0)
            obs = mdata.obs.loc[rows, ["group", "plate"]].astype(int)
            groups = np.unique(obs["group"])[int(two) :]
            options = {"covariates": "plate", "reference": "0" if two else None}
            ours, theirs = [], []
            for _ in range(5):
                start = time.process_time()
                table = om.tl.differential(mdata, omic, groupby="group", **options)
                ours.append(time.process_time() - start)
                reply = np.array(call(LIMMA, values.loc[rows], obs["group"], obs["plate"], groups))
                theirs.append(reply[0])
            t = table[table["group"] == str(groups[0])].set_index("feature")["statistic"][values.columns]
            yield {
                "data": f"{name} {omic} {len(rows)} x {values.shape[1]}",
                "gaps": values.isna().mean(axis=None),
                "comparisons": len(groups),
                "seconds": np.median(ours),
                "limma": np.median(theirs),
                "times faster": np.median(theirs) / np.median(ours),
                "t differs by": np.nanmax(np.abs(t - reply[1:])),
            }


def null(folder: Path) -> Iterator[dict]:
    """Ten random classes at a time, each a tenth of the cohort, against the others; or two halves."""
    rng = np.random.default_rng(1)
    for name, omics in NULL.items():
        mdata = read_h5mu(folder / f"{name}.h5mu")
        for omic in omics:
            row: dict = {"data": f"{name} {omic}"}
            for title, k, robust in [("half", 2, True), ("tenth", 10, True), ("tenth, limma", 10, False)]:
                tables = []
                for _ in range(40 if k == 2 else 10):
                    mdata.obs["random"] = rng.permutation(np.arange(mdata.n_obs) % k).astype(str)
                    reference = "0" if k == 2 else None
                    tables.append(
                        om.tl.differential(mdata, omic, groupby="random", reference=reference, robust=robust)
                    )
                table = pd.concat(tables, keys=range(len(tables)), names=["draw"]).dropna(subset="pvalue")
                row[f"{title}: p < .05"] = (table["pvalue"] < 0.05).mean()
                row[f"{title}: any"] = (table.groupby(["draw", "group"])["padj"].min() < 0.05).mean()
            yield row


def survival(folder: Path) -> Iterator[dict]:
    rng = np.random.default_rng(0)
    for name in ("brca348", "acc_mini", "panel/tcga_blca"):
        outcome, found = read_outcome(read_h5mu(folder / f"{name}.h5mu"), ["time", "event"]), []
        times, events = outcome.values[outcome.known], outcome.events[outcome.known]
        for _ in range(400):
            groups = pd.Series(
                rng.choice(4, len(times), p=[0.4, 0.3, 0.2, 0.1]).astype(str), dtype="category"
            )
            tables = compare_groups(times, events, groups, pd.DataFrame(index=groups.index), [], None)
            found.append([tables["proportional_hazards"]["pvalue"][0], tables["pairwise"]["padj"].min()])
        drift, pair = (np.array(found) < 0.05).mean(axis=0)
        yield {"data": name, "events": events.sum(), "proportional hazards": drift, "any pair": pair}


if __name__ == "__main__":
    tasks = {task.__name__: task for task in (speed, null, survival)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--tasks", nargs="+", choices=tasks, default=list(tasks))
    arguments = parser.parse_args()
    for task in arguments.tasks:
        print(
            pd.DataFrame(tasks[task](arguments.folder)).to_string(index=False, float_format="{:.3g}".format)
        )
