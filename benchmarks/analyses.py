"""The analyses of a latent: the choice of k, null p-values, Shapley values, speed and scale.

    python benchmarks/analyses.py FOLDER [--cohorts NAME ...] [--tasks NAME ...]

Times are CPU seconds; set OMP_NUM_THREADS=1.
"""

import argparse
import time
import tracemalloc
import warnings
from collections.abc import Callable, Iterator
from itertools import combinations
from pathlib import Path

import numpy as np
import pandas as pd
from mudata import MuData
from scipy import stats
from sklearn.cluster import KMeans
from sklearn.metrics import normalized_mutual_info_score
from sklearn.model_selection import cross_val_score, permutation_test_score
from sklearn.neighbors import KNeighborsClassifier
from statsmodels.duration.hazard_regression import PHReg

import omidient as om
from omidient.cohort import align
from omidient.io.h5mu import read_h5mu
from omidient.r.session import call
from omidient.stats.survival import fit_cox

Row = dict[str, object]
NOISE = {"mrna": 0.25, "meth": 0.25, "mirna": 0}
SIMULATIONS: dict[str, dict] = {
    **{f"{k} equal": {"subtypes": k} for k in (2, 3, 4, 6, 8)},
    "85:15": {"subtypes": [85, 15]},
    "55:25:13:7": {"subtypes": [55, 25, 13, 7]},
    "55:25:13:7, weak": {"subtypes": [55, 25, 13, 7], "shared_strength": 0.25, "private_strength": 0.2},
    "3 equal, 80 samples": {"subtypes": 3, "n_samples": 80},
    "4 equal, weak, a noise omic": {"shared_strength": NOISE, "private_strength": NOISE},
    "noise": {"subtypes": 1, "shared_strength": 0, "private_strength": 0},
    **{f"{n} gradients": {"subtypes": 1, "private_factors": (), "n_gradients": n} for n in (1, 2, 5)},
}
ANALYSES: dict[str, Callable[[MuData], object]] = {
    "subtypes": om.tl.subtypes,
    "associate": lambda mdata: om.tl.associate(mdata, ["age", "subtype", ("time", "event")]),
    "survival": lambda mdata: om.tl.survival(mdata, "time", "event", covariates="age"),
    "evaluate": lambda mdata: om.tl.evaluate(mdata, "subtype"),
    "shapley": lambda mdata: om.tl.shapley(mdata, "subtype"),
}


def seconds(work: Callable, *arguments: object, repeats: int = 1) -> float:
    start = time.process_time()
    for _ in range(repeats):
        work(*arguments)
    return (time.process_time() - start) / repeats


def choice_of_k(mdata: MuData, seed: int) -> Row:
    om.tl.omidient(mdata, progress=False, random_state=seed)
    om.tl.subtypes(mdata, n_markers=0, random_state=seed)
    labels, params = mdata.obs["subtype"], mdata.uns["omidient_subtypes"]["params"]
    row = {"classes": labels.nunique(), "k": params["k"], "structure": params["structure"]}
    if labels.nunique() == 1:
        return row
    found = {"NMI, k chosen": mdata.obs["omidient_subtype"].copy()}
    om.tl.subtypes(mdata, labels.nunique(), n_markers=0, random_state=seed)
    found["NMI, k given"] = mdata.obs["omidient_subtype"]
    k_means = KMeans(labels.nunique(), n_init=30, random_state=seed)
    found["NMI, k-means"] = k_means.fit_predict(mdata.obsm["X_omidient"])
    return row | {name: normalized_mutual_info_score(labels, clusters) for name, clusters in found.items()}


def cohorts(args: argparse.Namespace) -> Iterator[Row]:
    for name in args.cohorts:
        mdata = read_h5mu(args.folder / f"{name}.h5mu")
        complete = np.all([omic.present for omic in align(mdata).omics.values()], axis=0)
        mdata = mdata[complete & mdata.obs["subtype"].notna().to_numpy()]
        yield from ({"case": name} | choice_of_k(mdata.copy(), seed) for seed in range(args.seeds))


def simulations(args: argparse.Namespace) -> Iterator[Row]:
    for number, (name, options) in enumerate(SIMULATIONS.items()):
        for seed in range(args.seeds):
            mdata = om.datasets.simulate(random_state=5000 + 100 * number + seed, **options)
            row = {"case": name} | choice_of_k(mdata, seed)
            if "noise omic" in name:
                values = om.tl.shapley(mdata, "subtype").query("part == 'mirna'")
                row |= dict(zip("Shapley, " + values["metric"], values["shapley"], strict=True))
            yield row


def null(_: argparse.Namespace) -> Iterator[Row]:
    """The share of p-values under 0.05 when real columns, and some extreme ones, are shuffled."""
    mdata, rng = om.datasets.brca(), np.random.default_rng(0)
    om.tl.omidient(mdata, progress=False)
    om.tl.subtypes(mdata)
    real = mdata.obs.assign(skewed=rng.lognormal(0, 3, mdata.n_obs), rare=np.arange(mdata.n_obs) < 3)
    real["few"] = real["event"] * (real["event"].cumsum() <= 15)
    for columns in (["age"], ["skewed"], ["stage"], ["site"], ["rare"], ["time", "event"], ["time", "few"]):
        variables = []
        for draw in range(200):
            order, names = rng.permutation(mdata.n_obs), [f"{column}{draw}" for column in columns]
            mdata.obs[names] = real[columns].iloc[order].set_axis(mdata.obs_names)
            variables.append(names if len(names) > 1 else names[0])
        table = om.tl.associate(mdata, variables).dropna()
        yield {"case": ", ".join(columns), **(table["pvalue"] < 0.05).groupby(table["kind"]).mean()}


def speed(_: argparse.Namespace) -> Iterator[Row]:
    mdata = om.datasets.brca()
    mdata = mdata[(mdata.obs["time"] > 0).to_numpy()].copy()
    om.tl.omidient(mdata, progress=False)
    fit = seconds(lambda: om.tl.omidient(mdata, progress=False))
    peers = _peers(mdata)
    for name, analysis in ANALYSES.items():
        analysis(mdata)
        ours, theirs = seconds(analysis, mdata), seconds(peers[name])
        yield {"case": name, "seconds": ours, "of the fit": ours / fit, "peer": theirs, "lead": theirs / ours}
    arrays = mdata.obsm["X_omidient"].astype(float), *mdata.obs[["time", "event"]].to_numpy(float).T
    coxph = "function(x, t, e) survival::coxph(survival::Surv(t, e) ~ x)"
    call(coxph, *arrays)
    ours, theirs = seconds(fit_cox, *arrays, repeats=20), seconds(call, coxph, *arrays, repeats=20)
    yield {"case": "one Cox fit, against R", "seconds": ours, "peer": theirs, "lead": theirs / ours}


def _peers(mdata: MuData) -> dict[str, Callable]:
    """The core of each analysis as a loop over scikit-learn, SciPy or statsmodels. Each does less."""
    keys = mdata.uns["omidient"]["dimensions"]["key"].unique()
    x, *parts = (mdata.obsm[key].astype(float) for key in keys)
    age, times, events = mdata.obs[["age", "time", "event"]].to_numpy(float).T
    labels, rng = mdata.obs["subtype"].cat.codes.to_numpy(), np.random.default_rng(0)

    def subtypes() -> None:
        for k in range(2, 16):
            KMeans(k, n_init=30).fit(x)
            for _ in range(18):
                KMeans(k, n_init=4).fit(rng.permutation(x)[len(x) // 3 :]).predict(x)

    def associate() -> None:
        for column in np.hstack([x, *parts]).T:
            stats.spearmanr(column, age)
            stats.kruskal(*(column[labels == code] for code in np.unique(labels)))
            cox = PHReg(times, column[:, None], events)
            cox.score(np.zeros(1)), cox.hessian(np.zeros(1))

    def survival() -> None:
        for train in rng.random((20, len(x))) < 0.8:
            PHReg(times[train], x[train], events[train], ties="efron").fit()

    def evaluate() -> None:
        permutation_test_score(KNeighborsClassifier(), x, labels, n_permutations=999)

    def shapley() -> None:
        for size in range(len(parts)):
            for points in map(np.hstack, combinations(parts, size + 1)):
                KMeans(labels.max() + 1, n_init=30).fit(points)
                cross_val_score(KNeighborsClassifier(), points, labels)

    return {peer.__name__: peer for peer in (subtypes, associate, survival, evaluate, shapley)}


def parts(_: argparse.Namespace) -> Iterator[Row]:
    """A fit and its Shapley values, for few omics and for many."""

    def work(mdata: MuData) -> None:
        om.tl.omidient(mdata, progress=False)
        om.tl.shapley(mdata, "subtype")

    work(om.datasets.simulate(n_samples=60))
    for n_samples in (100, 400, 1000):
        widths = ({f"omic{i}": 100 for i in range(n_omics)} for n_omics in (3, 30))
        few, many = (seconds(work, om.datasets.simulate(n_samples=n_samples, n_features=w)) for w in widths)
        yield {"case": n_samples, "3 omics": few, "30 omics": many, "ratio": many / few}


def scale(_: argparse.Namespace) -> Iterator[Row]:
    features = {"mrna": 40, "meth": 30}
    for n_samples in (1_000, 10_000, 100_000, 1_000_000):
        mdata, rng = om.datasets.simulate(n_samples=n_samples, n_features=features), np.random.default_rng(0)
        om.Omidient(progress=False).fit(mdata[:1000].copy()).annotate(mdata)
        clinical = rng.exponential(size=(2, n_samples)).round(2) + 1
        mdata.obs["age"], mdata.obs["time"], mdata.obs["event"] = *clinical, rng.random(n_samples) < 0.5
        row = {"case": f"{n_samples:,}"} | {name: seconds(run, mdata) for name, run in ANALYSES.items()}
        if n_samples == 1_000_000:
            tracemalloc.start()
            for analysis in ANALYSES.values():
                analysis(mdata)
            row["peak GB"] = tracemalloc.get_traced_memory()[1] / 1e9
        yield row


def main() -> None:
    tasks = {task.__name__: task for task in (cohorts, simulations, null, speed, parts, scale)}
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("folder", type=Path)
    parser.add_argument("--cohorts", nargs="+", default=["brca348", "brca769", "brca_mixomics", "gbm"])
    parser.add_argument("--tasks", nargs="+", choices=tasks, default=tasks)
    parser.add_argument("--seeds", type=int, default=3)
    args = parser.parse_args()
    warnings.simplefilter("ignore")
    for name in args.tasks:
        table = pd.DataFrame(tasks[name](args))
        how = dict.fromkeys(table.columns[1:], "mean") | ({"k": list} if "k" in table else {})
        print(
            f"\n{name}\n{table.groupby('case', sort=False).agg(how).round(3).to_string(na_rep='')}",
            flush=True,
        )


if __name__ == "__main__":
    main()
