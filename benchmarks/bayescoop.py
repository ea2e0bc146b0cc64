"""BayesCOOP beside its authors' package, the lasso and glmnet, and as the input grows. Times are CPU seconds.

python benchmarks/bayescoop.py FOLDER [--tasks ...] [--authors CHECKOUT] [--intersim SOURCE] [--replicates N]

The task `authors` needs a checkout of github.com/himelmallick/BayesCOOP, and the R packages dplyr, glmnet,
MCMCpack, rmutil and truncnorm. The tasks `glmnet` and `brca` need R's glmnet, and `simulation` the unpacked
source of CRAN's InterSIM. `--reference` names a CSV of the authors' MAP coefficients: view, feature,
dos_rho_0, dos_rho_0.5, dos_rho_1, ega_rho_0 and so on.
"""

import argparse
import subprocess
import tempfile
import time
import tracemalloc
import warnings
from collections.abc import Iterator
from itertools import product
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from anndata import AnnData
from mudata import MuData
from sklearn.covariance import ledoit_wolf
from sklearn.linear_model import LassoCV
from sklearn.preprocessing import StandardScaler

import omidient as om
from omidient.io.h5mu import read_h5mu

PUBLISHED = {"prior_scales": (0.05, 1), "jitter": "selection", "clip": None, "scale": "linear"}
STELZER_OUTCOMES = {"dos": "y", "ega": "ega_week"}
WIDTHS = {"mrna": 131, "meth": 367, "protein": 160}
N_POOL, N_NEW, AUTHORS_DRAWS = 3000, 2000, 110

Rows = Iterator[dict[str, object]]


def timed(mdata: MuData, outcome: Any, kind: str | None = None, **options: Any) -> tuple[om.BayesCOOP, float]:
    start = time.process_time()
    model = om.BayesCOOP(progress=False, **options).fit(mdata, outcome, kind=kind)
    return model, time.process_time() - start


def side_by_side(mdata: MuData) -> pd.DataFrame:
    return pd.concat({name: mdata[name].to_df().loc[mdata.obs_names] for name in sorted(mdata.mod)}, axis=1)


def z_scores(model: om.BayesCOOP, mdata: MuData) -> pd.DataFrame:
    return pd.DataFrame(np.hstack(model.schema_.standardise(model.schema_.match(mdata))), mdata.obs_names)


def lasso(train: MuData, outcome: str, new: MuData) -> np.ndarray:
    scaler = StandardScaler()
    x = scaler.fit_transform(side_by_side(train).to_numpy(float))
    fit = LassoCV(cv=5, eps=2e-3, alphas=40, tol=1e-3).fit(x, train.obs[outcome])
    return fit.predict(scaler.transform(side_by_side(new).to_numpy(float)))


def scored(table: pd.DataFrame, observed: pd.Series, peer: np.ndarray) -> dict[str, float]:
    return {
        "error": np.mean((table["prediction"] - observed) ** 2),
        "lasso": np.mean((peer - observed) ** 2),
        "coverage": observed.between(table["lower"], table["upper"]).mean(),
    }


def in_r(code: str, table: pd.DataFrame, *arguments: object) -> np.ndarray:
    """The numbers that `code` prints, with `table` as `d` and the `arguments` as `a`."""
    with tempfile.NamedTemporaryFile(suffix=".csv") as file:
        table.to_csv(file.name, header=False, index=False)
        code = f"a <- commandArgs(TRUE); d <- as.matrix(read.csv(a[length(a)], header = FALSE)); {code}"
        command = ["Rscript", "-e", code, *map(str, arguments), file.name]
        return np.array(subprocess.run(command, capture_output=True, check=True).stdout.split(), float)


def first_visits(args: argparse.Namespace, *, reference_features: bool = False) -> MuData:
    mdata = read_h5mu(args.folder / "stelzer_dos.h5mu")
    mdata = mdata[(mdata.obs["baseline"] & (mdata.obs["split"] == "train")).to_numpy()].copy()
    if not (reference_features and args.reference):
        return mdata
    views = pd.read_csv(args.reference).groupby("view")["feature"]
    narrow = MuData({view: mdata[view][:, features].copy() for view, features in views})
    narrow.obs = mdata.obs.loc[narrow.obs_names]
    return narrow


def reference(args: argparse.Namespace) -> Rows:
    mdata = first_visits(args, reference_features=True)
    for (name, outcome), rho in product(STELZER_OUTCOMES.items(), (0, 0.5, 1) if args.reference else ()):
        ours = timed(mdata, outcome, mode="map", rho=rho, **PUBLISHED)[0].coefficients_
        theirs = pd.read_csv(args.reference, index_col=["view", "feature"])[f"{name}_rho_{rho}"]
        gap = ours.set_index(["omic", "feature"])["coefficient"].loc[theirs.index].to_numpy() - theirs
        yield {"case": f"{name}, MAP, rho {rho}", "largest difference": f"{gap.abs().max():.0e}"}
    for seed in range(5):
        table = timed(mdata, "ega_week", rho="sample", random_state=seed, **PUBLISHED)[0].coefficients_
        top = table.nlargest(4, "frequency").set_index("feature")["frequency"].to_dict()
        yield {"case": f"ega, seed {seed}", "selected": list(table.query("selected")["feature"]), "top": top}


def authors(args: argparse.Namespace) -> Rows:
    mdata = first_visits(args, reference_features=True)
    table = side_by_side(mdata).loc[:, lambda features: features.std() > 0]
    code = f"""suppressMessages({{library(dplyr); library(glmnet); loadNamespace("MCMCpack")}}) -> unused
        for (file in list.files(file.path(a[1], "R"), "^[^g]", full.names = TRUE)) source(file)
        x <- as.data.frame(t(d[, -1])); view <- ifelse(seq_len(nrow(x)) <= as.integer(a[2]), "a", "b")
        data <- list(feature_table = x, sample_metadata = data.frame(Y = d[, 1]),
                     feature_metadata = data.frame(featureID = rownames(x), featureType = view))
        used <- system.time(BayesCOOP(data, bbiters = {AUTHORS_DRAWS}, bbburn = 10, verbose = FALSE))
        cat(sum(used[1:2]))"""
    given = pd.concat([mdata.obs["y"], table], axis=1)
    theirs = in_r(code, given, args.authors, table["cytof"].shape[1])[0] * 1100 / AUTHORS_DRAWS
    yield {"fit": f"authors', from {AUTHORS_DRAWS} draws", "seconds": theirs}
    for name, options in {"their settings": PUBLISHED | {"rho": "sample"}, "default": {}}.items():
        seconds = timed(mdata, "y", **options)[1]
        yield {"fit": name, "seconds": seconds, "times faster": theirs / seconds}


def stelzer(args: argparse.Namespace) -> Rows:
    mdata = first_visits(args)
    for name, outcome in STELZER_OUTCOMES.items():
        scores = []
        for fold in range(5):
            held = np.arange(mdata.n_obs) % 5 == fold
            train, new = mdata[~held], mdata[held]
            table = timed(train, outcome)[0].predict(new)
            scores += [scored(table, new.obs[outcome], lasso(train, outcome, new))] * new.n_obs
        yield {"outcome": name, **pd.DataFrame(scores).mean()}


def paper(args: argparse.Namespace) -> Rows:
    """The paper's Table 1: the error in Stelzer's eight validation women, and the features selected."""
    everyone, train = read_h5mu(args.folder / "stelzer_dos.h5mu"), first_visits(args)
    new = everyone[(everyone.obs["baseline"] & (everyone.obs["split"] != "train")).to_numpy()]
    fits = {"their settings": PUBLISHED | {"rho": "sample"}, "default": {}}
    for (name, outcome), (fit, options) in product(STELZER_OUTCOMES.items(), fits.items()):
        model = om.BayesCOOP(**options).rehearsal().fit(train, outcome)
        score = scored(model.predict(new), new.obs[outcome], lasso(train, outcome, new))
        yield {"outcome": name, "fit": fit, "selected": model.coefficients_["selected"].sum(), **score}


def glmnet(args: argparse.Namespace) -> Rows:
    """With spike and slab alike and rho 0, the MAP fit is a lasso."""
    cases = [("prism", "y", "binary", "binomial"), ("pregnancy", "y", "count", "poisson")]
    for cohort, outcome, kind, family in [*cases, ("gbm", ["time", "event"], "survival", "cox")]:
        mdata = read_h5mu(args.folder / f"{cohort}.h5mu")
        mdata.obs["y"] = mdata.obs["y" if family != "cox" else "time"].round()
        options = {"mode": "map", "rho": 0, "prior_scales": (0.08, 0.08), "max_features": None, "n_folds": 2}
        model, _ = timed(mdata, outcome, kind, clip=None, **options)
        samples, ours = model.out_of_fold_.index, pd.concat(model.feature_tables_)["coefficient"].sort_index()
        x = z_scores(model, mdata[samples])
        varies, x = (x.std() > 0).to_numpy(), ((x - x.mean()) / x.std()).fillna(0)
        given = pd.concat([mdata.obs.loc[x.index].reindex(columns=["y", "event"]), x.loc[:, varies]], axis=1)
        code = """y <- if (a[1] == "cox") cbind(time = d[, 1], status = d[, 2]) else d[, 1]
            fit <- glmnet::glmnet(d[, -(1:2)], y, a[1], lambda = 2^(4:0) / (0.08 * nrow(d)),
                                  standardize = FALSE, thresh = 1e-16, maxit = 1e7)
            cat(sprintf("%.10f", fit$beta[, 5]))"""
        theirs = in_r(code, given, family)
        gap = np.abs(ours.to_numpy()[varies] - theirs).max()
        yield {
            "cohort": cohort,
            "kind": kind,
            "non-zero": np.count_nonzero(theirs),
            "difference": f"{gap:.0e}",
        }


def intersim(checkout: Path) -> np.ndarray:
    """A pool of InterSIM's samples without clusters, in its own units: the order is that of `WIDTHS`."""
    code = f"""setwd(a[1]); library(MASS); set.seed(1)
        for (file in Sys.glob("data/*.rda")) load(file)
        for (file in Sys.glob("R/*.R")) source(file)
        pool <- InterSIM({N_POOL}, c(0.51, 0.49), delta.methyl = 0, delta.expr = 0, delta.protein = 0)
        cat(signif(t(cbind(pool$dat.expr, pool$dat.methyl, pool$dat.protein))))"""
    return in_r(code, pd.DataFrame([0]), checkout).reshape(N_POOL, -1)


def tumours(folder: Path) -> np.ndarray:
    """A pool of normal z-scores with the shrunken covariance of breast tumours, across omics too."""
    mdata, rng = read_h5mu(folder / "brca348.h5mu"), np.random.default_rng(1)
    real = pd.concat(
        [mdata[name].to_df().sample(n, axis=1, random_state=rng) for name, n in WIDTHS.items()], axis=1
    )
    root = np.linalg.cholesky(ledoit_wolf(((real - real.mean()) / real.std()).fillna(0))[0])
    return rng.standard_normal((N_POOL, len(root))) @ root.T


def simulated(pool: np.ndarray, shape: str, share: float, n: int, snr: int, seed: int) -> MuData:
    rng = np.random.default_rng([seed, n, snr, int(100 * share)])
    x, width = rng.permutation(pool)[: n + N_NEW], pool.shape[1]
    effects = rng.normal(1, 0.4, width) / np.log(2) * rng.choice([-1, 1], width) * (rng.random(width) < share)
    a, b, c, d, e = x[:, rng.choice(np.flatnonzero(effects == 0), 5, replace=False)].T
    linear, friedman = x @ effects, 10 * np.sin(np.pi * a * b) + 20 * (c - 0.5) ** 2 + 10 * d + 5 * e
    signal = {"linear": linear, "friedman": friedman, "mixed": linear + friedman}[shape]
    parts = np.split(x, np.cumsum(list(WIDTHS.values()))[:-1], axis=1)
    mdata = MuData({name: AnnData(part) for name, part in zip(WIDTHS, parts, strict=True)})
    mdata.obs["signal"], mdata.obs["y"] = signal, signal + rng.normal(0, signal.std() / np.sqrt(snr), len(x))
    return mdata


def simulation(args: argparse.Namespace) -> Rows:
    """The paper's designs, which train on 70% of 200 or 500 samples: the sparse one `replicates` times."""
    pools = {"InterSIM": intersim(args.intersim), "tumours": tumours(args.folder)}
    designs = [(name, "linear", 0.1, args.replicates) for name in pools]
    designs += [
        ("InterSIM", *rest, 1) for rest in [("linear", 0.3), ("linear", 0.5), ("mixed", 0.1), ("friedman", 0)]
    ]
    for (name, shape, share, replicates), n in product(designs, (140, 350)):
        scores = []
        for snr, seed in product((5, 10), range(replicates)):
            mdata = simulated(pools[name], shape, share, n, snr, seed)
            train, new = mdata[:n], mdata[n:]
            table, peer = om.BayesCOOP().rehearsal().fit(train, "y").predict(new), lasso(train, "y", new)
            noisy, pure = (scored(table, new.obs[column], peer) for column in ("y", "signal"))
            scores.append([noisy["error"] / noisy["lasso"], pure["error"] / pure["lasso"], noisy["coverage"]])
        means = dict(zip(["ratio", "without noise", "coverage"], np.mean(scores, axis=0), strict=True))
        yield {"features": name, "shape": shape, "share": share, "n": n, **means}


def brca(args: argparse.Namespace) -> Rows:
    """Beside cv.glmnet at alpha 0.5, which is handed z-scores. Its Cox path stops early, to end in time."""
    mdata = om.datasets.brca()
    mdata.obs["basal"] = mdata.obs["subtype"] == "Basal"
    mdata.obs["class"] = mdata.obs["subtype"].cat.codes.astype(str)
    families = {
        "gaussian": ["age"],
        "binomial": ["basal"],
        "multinomial": ["class"],
        "cox": ["time", "event"],
    }
    code = """y <- if (a[1] == "cox") survival::Surv(d[, 1], d[, 2]) else d[, 1]
        least <- if (a[1] == "cox") 0.1 else 0.01; loadNamespace("glmnet") -> unused; set.seed(0)
        x <- d[, -(1:2)]; glmnet::cv.glmnet(x[, 1:5], y, family = a[1]) -> warming
        used <- system.time(glmnet::cv.glmnet(x, y, family = a[1], alpha = 0.5, lambda.min.ratio = least))
        cat(sum(used[1:2]))"""
    for family, outcome in families.items():
        model, _ = timed(mdata, outcome)
        seconds, known = timed(mdata, outcome)[1], mdata[model.out_of_fold_.index]
        given = known.obs[[outcome[0], outcome[-1]]].astype(float)
        theirs = in_r(code, pd.concat([given, z_scores(model, known).fillna(0).round(4)], axis=1), family)[0]
        score = model.diagnostics_["summary"].loc[0, "score"]
        yield {
            "family": family,
            "seconds": seconds,
            "glmnet": theirs,
            "times faster": theirs / seconds,
            "score": score,
        }


def scaling(args: argparse.Namespace) -> Rows:
    for n, width in ((100, 300), (1000, 300), (100, 3000), (100, 30_000)):
        mdata = om.datasets.simulate(n_samples=n, n_features={"a": width, "b": width})
        mdata.obs["y"] = mdata["a"].X[:, :5].sum(axis=1) + np.random.default_rng(0).normal(0, 2, n)
        seconds = timed(mdata, "y")[1]
        tracemalloc.start()
        timed(mdata, "y", n_draws=100, prior_scales=(0.005, 0.01), rho=0)
        yield {
            "samples": n,
            "features": 2 * width,
            "seconds": seconds,
            "MB": tracemalloc.get_traced_memory()[1] / 1e6,
        }
        tracemalloc.stop()


def main() -> None:
    tasks = {
        task.__name__: task
        for task in (reference, authors, stelzer, paper, glmnet, simulation, brca, scaling)
    }
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("folder", type=Path)
    parser.add_argument("--tasks", nargs="+", choices=tasks, default=["stelzer", "brca", "scaling"])
    parser.add_argument("--authors", type=Path)
    parser.add_argument("--intersim", type=Path)
    parser.add_argument("--reference", type=Path)
    parser.add_argument("--replicates", type=int, default=2)
    args = parser.parse_args()
    warnings.simplefilter("ignore")
    with om.parallel(n_jobs=1):
        print(f"First call: {timed(first_visits(args), 'y', mode='map', rho=0)[1]:.1f} s")
        for name in args.tasks:
            for row in tasks[name](args):
                shown = (
                    f"{key} {value:.4g}" if isinstance(value, float) else f"{key} {value}"
                    for key, value in row.items()
                )
                print(name, *shown, sep=" | ", flush=True)


if __name__ == "__main__":
    main()
