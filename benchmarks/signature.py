"""Signatures, and iDeepViewLearn's probabilities, in five outer folds that no part of a fit has seen.

    python benchmarks/signature.py COHORT.h5mu ... [--outcome subtype | time event] [--method deepview]

A signature predicts from a table of its own features alone. Peers see the same folds, with z-scores clipped
at 3: a cross-validated ridge on all features, and on as many as the signature has, chosen by F statistic.
For survival the peer is a ridge Cox model of the first 100 principal components.
"""

import argparse
import logging
import time
import warnings
from pathlib import Path

import numpy as np
import pandas as pd
from anndata import AnnData
from mudata import MuData
from sklearn.feature_selection import f_classif, f_regression
from sklearn.linear_model import LogisticRegression, RidgeCV
from sklearn.metrics import log_loss, r2_score
from sklearn.model_selection import GridSearchCV

import omidient as om
from omidient import registry
from omidient.cohort import Outcome, Schema, read_outcome
from omidient.cohort.folds import stratified_folds
from omidient.cohort.subjects import find_subjects
from omidient.io.h5mu import read_h5mu
from omidient.models.prediction.calibration import SEPARATOR
from omidient.models.prediction.held_out import auc, class_scores
from omidient.stats.survival import concordance, fit_cox

N_FOLDS, FEWEST_IN_CLASS, N_AXES = 5, 10, 100


def assay(mdata: MuData, features: dict[str, pd.Index]) -> MuData:
    tables = {name: mdata[name].to_df()[own].reindex(mdata.obs_names) for name, own in features.items()}
    return MuData({name: AnnData(table) for name, table in tables.items()})


def ridge_cox(x: np.ndarray, times: np.ndarray, events: np.ndarray) -> np.ndarray:
    def held_out(penalty: float) -> float:
        risk = np.zeros(len(x))
        for held in stratified_folds(len(x), N_FOLDS, 0, strata=[times, events]):
            risk[held] = x[held] @ fit_cox(x[~held], times[~held], events[~held], penalty=penalty).coef
        return concordance(times, events, risk)

    return fit_cox(x, times, events, penalty=max(np.logspace(2, 5, 4), key=held_out)).coef


def ridge(train: MuData, test: MuData, outcome: Outcome, size: int) -> dict[str, np.ndarray]:
    schema, cohort = Schema.learn(train, om.Omidient().read(train), None, None)
    x, new = (
        np.nan_to_num(np.hstack(schema.standardise(c))).clip(-3, 3) for c in (cohort, schema.match(test))
    )
    y, events = (own := outcome.of(cohort.samples)).values, own.events
    # A ridge depends on the rows' span alone, which is far quicker to fit in.
    axes, found = np.linalg.svd(x, full_matrices=False)[2].T, {}
    if outcome.kind == "survival":
        return {"ridge": new @ axes[:, :N_AXES] @ ridge_cox(x @ axes[:, :N_AXES], y, events)[:, None]}
    best = np.argsort(-np.nan_to_num((f_classif if outcome.classes else f_regression)(x, y)[0]))[:size]
    for name, (a, b) in {"ridge": (x @ axes, new @ axes), "F test": (x[:, best], new[:, best])}.items():
        if outcome.classes:
            search = GridSearchCV(LogisticRegression(), {"C": np.logspace(-3, 1, 5)}, scoring="neg_log_loss")
            found[name] = search.fit(a, y).predict_proba(b)
        else:
            found[name] = RidgeCV(np.logspace(-1, 5, 13)).fit(a, y).predict(b)[:, None]
    return found


def measure(
    mdata: MuData, outcome: Outcome, method: str, subject: str | None, peers: bool
) -> dict[str, float]:
    subjects, strata = find_subjects(mdata, subject).codes, [outcome.values, outcome.events]
    tables, scores, rows = [], {}, []
    for held in stratified_folds(mdata.n_obs, N_FOLDS, 1, strata=strata, subjects=subjects):
        train, test, start = mdata[~held].copy(), mdata[held].copy(), time.process_time()
        model = registry.methods()[method].function(train, outcome.columns, subject=subject, progress=False)
        row, record = {"seconds": time.process_time() - start}, train.uns[method]
        new = assay(test, model.features_)
        table = model.predict(new)
        ours = model.predict_proba(new) if outcome.classes else table[["prediction"]]
        tables.append(table.loc[test.obs_names])
        found = {"ours": ours.loc[test.obs_names].to_numpy()}
        if "summary" in record:
            row |= {"size": record["summary"]["n_features"][0], "own score": record["summary"]["score"][0]}
        if outcome.classes:
            row["own log loss"] = class_scores(record["probabilities"])["log_loss"]
        if peers:
            found |= ridge(train, test, outcome, int(row.get("size", 50)))
        for name, values in found.items():
            scores.setdefault(name, np.zeros((mdata.n_obs, values.shape[1])))[held] = values
        rows.append(row)
    table = pd.concat(tables).loc[mdata.obs_names]
    given = table["prediction"].notna().to_numpy()
    table, y, row = table[given], outcome.values[given], dict(pd.DataFrame(rows).mean())
    row["withheld"] = 1 - given.mean()
    for name, values in scores.items():
        values = values[given]
        if outcome.classes:
            row[f"log loss, {name}"] = log_loss(y, values, labels=range(len(outcome.classes)))
            row[f"AUC, {name}"] = np.nanmean([auc(y == k, own) for k, own in enumerate(values.T)])
        elif outcome.kind == "survival":
            row[f"C, {name}"] = concordance(y, outcome.events[given], values[:, 0])
        else:
            row[f"R2, {name}"] = r2_score(y, values[:, 0])
    if outcome.classes:
        truth, sets = (
            np.array(outcome.classes)[y.astype(int)],
            table["class_set"].str.split(SEPARATOR, regex=False),
        )
        row["log loss, shares"] = -np.log(np.bincount(y.astype(int))[y.astype(int)] / len(y)).mean()
        row["accuracy"] = np.mean(table["prediction"].astype(str) == truth)
        row["probability"], row["set size"] = table["probability"].mean(), sets.map(len).mean()
        row["coverage"] = np.mean([name in own for name, own in zip(truth, sets, strict=True)])
    elif "lower" in table:
        row["coverage"] = np.mean((table["lower"] <= y) & (y <= table["upper"]))
    return row


def labelled(mdata: MuData, columns: list[str], shuffle: bool) -> MuData:
    outcome = read_outcome(mdata, columns)
    common = pd.Series(outcome.values).groupby(outcome.values).transform("size") >= FEWEST_IN_CLASS
    mdata = mdata[common.to_numpy() if outcome.classes else outcome.known].copy()
    if shuffle:
        mdata.obs[columns] = mdata.obs[columns].sample(frac=1, random_state=0).set_axis(mdata.obs_names)
    return mdata


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("cohorts", nargs="+", type=Path)
    parser.add_argument("--outcome", nargs="+", default=["subtype"])
    parser.add_argument("--method", choices=["signature", "deepview"], default="signature")
    parser.add_argument("--subject", help="a column of patients with several samples")
    parser.add_argument(
        "--shuffle", action="store_true", help="shuffle the outcome, so that nothing is to find"
    )
    args, rows = parser.parse_args(), {}
    warnings.simplefilter("ignore")
    logging.getLogger(om.__name__).setLevel(logging.ERROR)
    for path in args.cohorts:
        mdata = labelled(read_h5mu(path), args.outcome, args.shuffle)
        outcome, peers = read_outcome(mdata, args.outcome), args.method == "signature" and not args.shuffle
        rows[path.stem] = measure(mdata, outcome, args.method, args.subject, peers)
    table = pd.DataFrame(rows).T
    print(pd.concat([table, table.mean().to_frame("mean").T]).round(3).to_string())


if __name__ == "__main__":
    main()
