"""iDeepViewLearn beside principal components and a support vector machine.

    python benchmarks/deepview.py simulations graph scaling

Errors and shares are percentages; times are CPU seconds of fit and predict together.
signature.py scores the method on real cohorts.
"""

import argparse
import time
import warnings
from collections.abc import Callable, Iterator
from itertools import combinations
from typing import Any

import numpy as np
import pandas as pd
import torch
from mudata import MuData
from sklearn.decomposition import PCA
from sklearn.model_selection import GridSearchCV
from sklearn.svm import SVC

import omidient as om
from omidient.cohort import Schema
from omidient.models.deepview.predictor import COSTS
from omidient.models.deepview.ranking import with_weights

N_KEPT, RANK = 20, 10
SIMULATIONS = {
    "Setting 1": lambda seed: om.datasets.simulate_linear(setting=1, random_state=seed),
    "Setting 2": lambda seed: om.datasets.simulate_linear(setting=2, random_state=seed),
    "Nonlinear": lambda seed: om.datasets.simulate_nonlinear(random_state=seed),
}

Result = tuple[np.ndarray, dict[str, list[str]]]
Rows = Iterator[dict[str, Any]]


def deepview(train: MuData, test: MuData, label: str, **options: Any) -> Result:
    model = om.DeepViewLearn(progress=False, **options).fit(train, label)
    return model.predict(test)["prediction"].to_numpy(), model.selected_features_


def svm(train: MuData, test: MuData, label: str, rank_on: Callable | None = None) -> Result:
    """An SVM on all features or, given a matrix to `rank_on`, with PCA in place of both decoders."""
    schema, _ = Schema.learn(train, om.Omidient().read(train), None, None)
    ours, new = ([np.nan_to_num(x) for x in schema.standardise(schema.match(m))] for m in (train, test))
    known, unknown, selected = np.hstack(ours), np.hstack(new), {}
    if rank_on:
        basis = PCA(RANK, whiten=True, random_state=0).fit_transform(rank_on(ours))
        kept = [np.linalg.norm(basis.T @ omic, axis=0).argsort()[-N_KEPT:] for omic in ours]
        for (name, omic), columns in zip(schema.omics.items(), kept, strict=True):
            selected[name] = list(omic.sorted_features[columns])
        known, unknown = (np.hstack([x[:, k] for x, k in zip(m, kept, strict=True)]) for m in (ours, new))
        components = PCA(RANK, random_state=0).fit(known)
        known, unknown = components.transform(known), components.transform(unknown)
    machine = GridSearchCV(SVC(), {"C": COSTS}).fit(known, train.obs[label].to_numpy())
    return machine.predict(unknown), selected


def reweighted(omics: list[np.ndarray]) -> np.ndarray:
    matrix, weights = with_weights([torch.from_numpy(omic) for omic in omics], RANK)
    return (matrix * weights).numpy()


def measure(method: Callable, train: MuData, test: MuData, label: str, **options: Any) -> dict[str, float]:
    start = time.process_time()
    prediction, selected = method(train, test, label, **options)
    row = {"error": 100 * np.mean(prediction != test.obs[label].to_numpy())}
    row["seconds"] = time.process_time() - start
    if selected and all("signal" in omic.var for omic in train.mod.values()):
        row["kept"] = signal_kept(train, selected)
    return row


def signal_kept(mdata: MuData, selected: dict[str, list[str]]) -> float:
    return 100 * np.mean(
        [mdata[omic].var["signal"][names].sum() / N_KEPT for omic, names in selected.items()]
    )


def split(mdata: MuData) -> list[MuData]:
    return [mdata[mdata.obs["split"] == part].copy() for part in ("train", "test")]


def simulations(seeds: range) -> Rows:
    for name, simulate in SIMULATIONS.items():
        for seed in seeds:
            methods = {
                "iDeepViewLearn": (deepview, {"n_features": N_KEPT, "random_state": seed}),
                "PCA, SVM": (svm, {"rank_on": np.hstack}),
                "Reweighted PCA, SVM": (svm, {"rank_on": reweighted}),
            }
            parts = split(simulate(seed))
            for method, (run, options) in methods.items():
                yield {"data": name, "method": method, **measure(run, *parts, "subtype", **options)}


def graph(seeds: range) -> Rows:
    """Every feature is in a clique of ten, so that having an edge gives nothing away."""
    for seed in seeds:
        mdata = om.datasets.simulate_linear(setting=2, n_samples=60, random_state=seed)
        rng, edges = np.random.default_rng(seed), {}
        for name, omic in mdata.mod.items():
            signal, values = omic.var["signal"].to_numpy(), omic.to_df()
            block = values.corrwith(values.iloc[:, signal.argmax()]).to_numpy() > 0.5
            cliques = omic.var_names[np.lexsort([block, signal])].to_numpy().reshape(-1, 10)
            edges[name] = [pair for clique in cliques for pair in combinations(clique, 2)]
            omic.X[:, signal] += rng.standard_normal((mdata.n_obs, signal.sum()))
        for sparsity in (0.1, 0.5):
            for method, given in (("No graph", None), ("Graph", edges)):
                model = om.DeepViewLearn(
                    n_features=N_KEPT, sparsity=sparsity, progress=False, random_state=seed
                )
                kept = signal_kept(mdata, model.fit(mdata, edges=given).selected_features_)
                yield {"data": f"sparsity {sparsity}", "method": method, "kept": kept}


def scaling(_: range) -> Rows:
    for n_samples, n_features in ((900, 500), (9000, 500), (900, 5000)):
        parts = split(om.datasets.simulate_linear(setting=2, n_samples=n_samples, n_features=n_features))
        data = f"{n_samples // 3} x {2 * n_features}"
        yield {"data": data, "method": "iDeepViewLearn", **measure(deepview, *parts, "subtype")}


def main() -> None:
    parts = {part.__name__: part for part in (simulations, graph, scaling)}
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("parts", nargs="+", choices=parts)
    parser.add_argument("--seeds", type=int, default=5)
    args = parser.parse_args()
    warnings.simplefilter("ignore")
    # The first fit of a process also pays for imports.
    deepview(*split(om.datasets.simulate_linear(n_samples=60, n_features=20)), "subtype", n_steps=2)
    for name in args.parts:
        table = pd.DataFrame(parts[name](range(args.seeds))).groupby(["data", "method"], sort=False)
        print(table.agg(["mean", "min", "max"]).round(2).to_string(na_rep=""), flush=True)


if __name__ == "__main__":
    main()
