"""Held-out prediction of classes and survival in every .h5mu of a folder, by BayesCOOP and its peers.

python benchmarks/prediction.py FOLDER [--cohorts NAME ...] [--peers NAME ...] [--cache FOLDER] [--shuffle]

The classes are in obs["subtype"], and survival in obs["time"] and obs["event"]. All methods meet the same
five folds, and are tuned within the other four. The peers need the R packages glmnet, ranger and mixOmics.
"""

import argparse
import subprocess
import tempfile
import warnings
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd
from joblib import Memory
from mudata import MuData
from panel import common_part
from protocol import Row
from sklearn.linear_model import LogisticRegressionCV
from sklearn.metrics import roc_auc_score

import omidient as om
from omidient.cohort import Scaler, align, read_outcome
from omidient.cohort.folds import stratified_folds
from omidient.io.h5mu import read_h5mu
from omidient.stats.survival import concordance, kaplan_meier

OURS = "BayesCOOP"
PEERS = {"classes": ["ridge", "elastic net", "forest", "DIABLO"], "survival": ["ridge", "elastic net"]}
N_FOLDS, SMALLEST_CLASS, FEWEST_EVENTS, CLIP = 5, 7, 30, 5
# No method pays more for a patient than this probability costs: a forest gives many an exact 0.
LEAST_PROBABILITY = 1e-4


class Task(NamedTuple):
    mdata: MuData
    # The class's number, or the time.
    y: np.ndarray
    event: np.ndarray | None

    def folds(self, rows: np.ndarray | slice = slice(None)) -> list[np.ndarray]:
        strata = [self.y[rows]] + ([] if self.event is None else [self.event[rows]])
        return stratified_folds(len(strata[0]), N_FOLDS, 1, strata=strata)


def task_of(path: Path, kind: str, shuffle: bool = False) -> Task | None:
    mdata = common_part(read_h5mu(path))
    if kind == "classes":
        labels = mdata.obs["subtype"].astype(object)
        mdata = mdata[(labels.map(labels.value_counts()) >= SMALLEST_CLASS).to_numpy()].copy()
        y, event = pd.factorize(mdata.obs["subtype"].astype(str), sort=True)[0], None
    elif "event" in mdata.obs and mdata.obs["event"].sum() >= FEWEST_EVENTS:
        outcome = read_outcome(mdata, ("time", "event"))
        mdata, y, event = (
            mdata[outcome.known].copy(),
            *(a[outcome.known] for a in (outcome.values, outcome.events)),
        )
    else:
        return None
    order = np.random.default_rng(0).permutation(len(y)) if shuffle else np.arange(len(y))
    return Task(mdata, y[order], None if event is None else event[order])


def z_scores(mdata: MuData, train: np.ndarray) -> list[np.ndarray]:
    """For the peers: on our scales, with gaps at the mean and wild values clipped."""
    omics = [omic.values for omic in align(mdata).omics.values()]
    return [np.nan_to_num(Scaler.learn(x[train]).standardise(x)).clip(-CLIP, CLIP) for x in omics]


def peer_scores(path: Path, kind: str, peer: str) -> np.ndarray:
    """Each patient's held-out probabilities or risk."""
    task = task_of(path, kind)
    scores = np.empty((len(task.y), task.y.max() + 1 if kind == "classes" else 1))
    for held in task.folds():
        omics, inner = z_scores(task.mdata, ~held), task.folds(~held)
        x, widths = np.hstack(omics), [omic.shape[1] for omic in omics]
        if peer == "ridge":
            # The same fit in the span of the training rows, which is much quicker.
            values, vectors = np.linalg.eigh(x[~held].astype(float) @ x[~held].T)
            kept = values > 1e-6 * values[-1]
            x, widths = x @ x[~held].T @ (vectors[:, kept] / np.sqrt(values[kept])), [kept.sum()]
        if peer == "ridge" and kind == "classes":
            splits = [(np.flatnonzero(~fold), np.flatnonzero(fold)) for fold in inner]
            fit = LogisticRegressionCV(
                Cs=np.logspace(-4, 1, 11), cv=splits, scoring="neg_log_loss", max_iter=300
            )
            scores[held] = fit.fit(x[~held], task.y[~held]).predict_proba(x[held])
            continue
        samples = pd.DataFrame({"y": task.y, "event": task.event, "fold": -1}).dropna(axis=1)
        samples.loc[~held, "fold"] = np.argmax(inner, axis=0)
        with tempfile.TemporaryDirectory() as folder:
            x.astype(np.float32).tofile(f"{folder}/x.bin")
            samples.to_csv(f"{folder}/samples.csv")
            script = Path(__file__).with_name("prediction_peers.R")
            subprocess.run(
                ["Rscript", script, peer, folder, *map(str, widths)], check=True, capture_output=True
            )
            scores[held] = pd.read_csv(f"{folder}/scores.csv")
    return scores


def measured(task: Task, scores: np.ndarray, method: str) -> Row:
    if task.event is not None:
        # Within folds, since the risks of different fits need not share a scale.
        each = [concordance(task.y[held], task.event[held], scores[held, 0]) for held in task.folds()]
        return {"concordance": np.mean(each)}
    truth = np.eye(scores.shape[1])[task.y]
    row: Row = {"AUC": roc_auc_score(truth, scores)}
    if method != "DIABLO":
        row["log loss"] = -np.log(scores[truth == 1].clip(LEAST_PROBABILITY)).mean()
    return row


def our_scores(task: Task) -> tuple[np.ndarray, Row]:
    """Like `peer_scores`, and what only BayesCOOP claims: its sets, its curves and its selected features."""
    mdata, timed, tables, parts, selected = task.mdata, task.event is not None, [], [], []
    mdata.obs = pd.DataFrame({"y": task.y} | ({"event": task.event} if timed else {}), mdata.obs_names)
    horizon = np.median(task.y)
    for held in task.folds():
        # A rehearsal withholds no patient, so that all methods are scored on the same ones.
        model = om.BayesCOOP(subject=False).rehearsal()
        model.fit(
            mdata[~held],
            list(mdata.obs),
            kind="survival" if timed else "classes" if task.y.max() > 1 else None,
        )
        tables.append(model.predict(mdata[held], times=horizon if timed else None))
        parts.append(tables[-1][["prediction"]] if timed else model.predict_proba(mdata[held]))
        selected.append(model.diagnostics_["summary"].loc[0, "n_selected"])
    table, scores = (pd.concat(pieces).loc[mdata.obs_names] for pieces in (tables, parts))
    if timed:
        claims: Row = {"curve error": curve_error(task, table.iloc[:, -1].to_numpy(), horizon)}
    else:
        sets = table["class_set"].astype(str).str.split(" | ", regex=False)
        inside = [str(label) in classes for label, classes in zip(task.y, sets, strict=True)]
        claims = {"coverage": np.mean(inside), "set size": sets.str.len().mean()}
        claims["overconfidence"] = table["probability"].mean() - (table["label"].astype(int) == task.y).mean()
    return scores.to_numpy(), claims | {"selected": np.mean(selected)}


def curve_error(task: Task, predicted: np.ndarray, horizon: float) -> float:
    """How far the mean predicted survival lies from Kaplan-Meier's, on average over thirds of the risk."""
    gaps = []
    for third in np.array_split(predicted.argsort(), 3):
        curve = kaplan_meier(task.y[third], task.event[third])
        observed = curve["survival"][curve["time"] <= horizon].to_numpy().min(initial=1)
        gaps.append(abs(predicted[third].mean() - observed))
    return float(np.mean(gaps))


def rows(args: argparse.Namespace, kind: str) -> Iterator[Row]:
    cached = Memory(args.cache, verbose=0).cache(peer_scores)
    for path in sorted(args.folder.glob("*.h5mu")):
        if (args.cohorts and path.stem not in args.cohorts) or not (
            task := task_of(path, kind, args.shuffle)
        ):
            continue
        scores, claims = our_scores(task)
        yield {"cohort": path.stem, "method": OURS, **measured(task, scores, OURS), **claims}
        if args.shuffle and kind == "classes":
            shares = np.tile(np.bincount(task.y) / len(task.y), (len(task.y), 1))
            yield {"cohort": path.stem, "method": "class shares", **measured(task, shares, "")}
        for peer in PEERS[kind]:
            if peer in args.peers and not args.shuffle:
                yield {"cohort": path.stem, "method": peer, **measured(task, cached(path, kind, peer), peer)}


def show(found: list[Row]) -> None:
    table = pd.DataFrame(found).pivot(index="cohort", columns="method").dropna(axis=1, how="all")
    if ("log loss", "ridge") in table:
        table["ratio to ridge", OURS] = table["log loss", OURS] / table["log loss", "ridge"]
        table["AUC behind", OURS] = table["AUC"].drop(columns=OURS).max(axis=1) - table["AUC", OURS]
    table.loc["mean"] = table.mean()
    print(table.round(3).to_string(), flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("folder", type=Path)
    parser.add_argument("--cohorts", nargs="+")
    parser.add_argument("--kinds", nargs="+", choices=PEERS, default=list(PEERS))
    parser.add_argument("--peers", nargs="*", choices=PEERS["classes"], default=PEERS["classes"])
    parser.add_argument("--cache", type=Path, help="A folder that keeps the peers' predictions.")
    parser.add_argument("--shuffle", action="store_true", help="Deal the outcomes to other patients.")
    args = parser.parse_args()
    warnings.simplefilter("ignore")
    for kind in args.kinds:
        if found := list(rows(args, kind)):
            show(found)


if __name__ == "__main__":
    main()
