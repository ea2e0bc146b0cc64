"""The analyses of the OMIDIENT paper: the default, the published recipe and its comparators.

python benchmarks/paper.py COHORT.h5mu ... [--recipes NAME ...] [--tasks tables biomarkers speed]
"""

import argparse
import time
import warnings
from collections.abc import Callable, Iterator
from pathlib import Path

import numpy as np
import pandas as pd
import peers
import protocol
from mudata import MuData
from protocol import Row
from sklearn.metrics import f1_score
from sklearn.model_selection import train_test_split
from sklearn.neighbors import KNeighborsClassifier
from tqdm import tqdm

import omidient as om
from omidient.analyses.holdout import as_mudata, split
from omidient.analyses.imputation.hiding import BASELINE, hide_and_score, imputer_of
from omidient.cohort import align
from omidient.evaluation import cluster_scores
from omidient.io.h5mu import read_h5mu
from omidient.models.omidient.model import RECIPES

TASKS = ("tables", "biomarkers", "speed")
# The paper trains on 60% of the patients.
TEST_SHARE, HIDDEN_SHARES, N_DRAWS = 0.4, (0.1, 0.3, 0.5), 20
TABLES = {
    "protocol": "As in the paper's tables 1 to 3: on a fifth of the patients, which the fit did not see",
    "subtyping": "Table 1. k-means against the known subtypes",
    "classification": "Table 2. Classification by five nearest neighbours",
    "rare": "Table 3. The rarest subtype, and its permutation test",
    "omic": "Table 4. A whole omic hidden",
    "entries": "Table 5. Entries hidden",
    "biomarkers": "Table 6. Mean biomarker score of each omic's features",
    "shapley": "Table 7. Shapley values of the sub-latents",
    "specific": "The specific latents alone",
    "seconds": "CPU seconds",
}
# The paper asks these of its own model only.
EXPLAINED = ("default", "published")
MARKERS = ["ESR1", "FOXA1", "GATA3", "MLPH", "AGR3", "SFRP1", "TFF1", "PGR"]


def seconds(job: Callable[[], object]) -> float:
    start = time.process_time()
    job()
    return time.process_time() - start


def as_in_the_paper(latent: np.ndarray, labels: np.ndarray) -> pd.Series:
    """Means over draws of half of the test patients. A quarter of those tests k = classes neighbours."""
    rows = []
    for draw in range(N_DRAWS):
        x, _, y, _ = train_test_split(latent, labels, train_size=0.5, random_state=draw)
        known, new, theirs, truth = train_test_split(x, y, test_size=0.25, random_state=draw)
        predicted = KNeighborsClassifier(len(set(labels))).fit(known, theirs).predict(new)
        scores = np.mean(predicted == truth), f1_score(truth, predicted, average="macro")
        rows.append((cluster_scores(x, y, random_state=draw)["nmi"], *scores))
    return pd.DataFrame(rows, columns=["nmi", "accuracy", "macro_f1"]).mean()


def analyses(mdata: MuData, label: str, recipe: str, seed: int) -> Iterator[tuple[str, str, str, float]]:
    """Fit once, and yield the table, method, measure and value of each figure."""
    model = om.Omidient(recipe=recipe, progress=False, random_state=seed)
    training, test = split(mdata, model, TEST_SHARE, seed)
    yield "seconds", recipe, "fit", seconds(lambda: model.fit(as_mudata(training)))
    model.annotate(mdata)

    tested = mdata.obs_names.isin(test.samples)
    scored = as_in_the_paper(mdata.obsm["X_omidient"][tested], mdata.obs[label].to_numpy(str)[tested])
    yield from (("protocol", recipe, measure, value) for measure, value in scored.items())

    for score in om.tl.evaluate(mdata, label, random_state=seed).query("metric != 'auc_roc'").itertuples():
        yield (
            "subtyping" if score.metric in ("nmi", "ari") else "classification",
            recipe,
            score.metric,
            score.value,
        )
    rarest = mdata.uns["omidient_evaluate"]["classes"].nsmallest(1, "n_samples").iloc[0]
    yield from (("rare", recipe, measure, rarest[measure]) for measure in ("auc_roc", "pvalue"))

    scores, _ = hide_and_score(training, test, {recipe: imputer_of(model)}, HIDDEN_SHARES, seed)
    for score in scores.melt(["method", "hidden"], ["r2", "pearson", "spearman"]).itertuples():
        table, suffix = ("omic", "") if score.hidden == "omic" else ("entries", f", {score.hidden}")
        yield table, score.method, score.variable + suffix, score.value

    specific = np.hstack([mdata.obsm[f"X_omidient_{omic}"] for omic in mdata.mod])
    yield "specific", recipe, "nmi", cluster_scores(specific, mdata.obs[label].to_numpy(str))["nmi"]
    yield "specific", recipe, "sd", specific.std(axis=0).mean()
    if recipe in EXPLAINED:
        om.tl.biomarkers(mdata, model, correlated=recipe == "default")
        for omic in mdata.uns["omidient_biomarkers"]["omics"].itertuples():
            yield "biomarkers", recipe, omic.omic, omic.score
        for part in om.tl.shapley(mdata, label, random_state=seed).itertuples():
            yield "shapley", recipe, f"{part.metric}, {part.part}", part.shapley


def print_tables(cohorts: dict[str, MuData], recipes: list[str], label: str, n_seeds: int) -> None:
    runs = [(name, recipe, seed) for name in cohorts for recipe in recipes for seed in range(n_seeds)]
    rows = [
        dict(zip(("cohort", "table", "method", "measure", "value"), (name, *figure), strict=True))
        for name, recipe, seed in tqdm(runs, desc="Fitting", leave=False)
        for figure in analyses(cohorts[name], label, recipe, seed)
    ]
    for table, title in TABLES.items():
        if own := [row for row in rows if row["table"] == table]:
            own.sort(key=lambda row: [*RECIPES, BASELINE].index(row["method"]))
            means = protocol.by_cohort(own, ["measure", "method"], "value")
            print(f"\n{title}\n{means.sort_index(level=0, sort_remaining=False).round(3).to_string()}")


def planted_biomarkers(n_seeds: int) -> Iterator[Row]:
    for share, strength in ((0.1, 0.5), (0.3, 0.5), (0.1, 0.3)):
        for seed in range(n_seeds):
            effects = {"shared_strength": strength, "private_strength": strength}
            mdata = om.datasets.simulate(informative_share=share, random_state=seed, **effects)
            model = om.tl.omidient(mdata, progress=False, random_state=seed)
            planted = pd.concat([omic.var["informative"] for omic in mdata.mod.values()])
            for correlated in (True, False):
                best = om.tl.biomarkers(mdata, model, correlated=correlated)["feature"][: len(planted) // 20]
                cohort = f"{share:.0%} planted, sd {strength}"
                yield {"cohort": cohort, "correlated": correlated, "planted": planted[best].mean()}


def print_biomarkers(n_seeds: int) -> None:
    planted = protocol.by_cohort(list(planted_biomarkers(n_seeds)), "correlated", "planted")
    print(f"\nShare of the best 5% that is planted\n{planted.round(2).to_string()}")
    mdata, rows = om.datasets.brca(), []
    for seed in range(n_seeds):
        model = om.tl.omidient(mdata, progress=False, random_state=seed)
        for correlated in (True, False):
            table = om.tl.biomarkers(mdata, model, correlated=correlated)
            genes = table[(table["omic"] == "mrna") & table["feature"].isin(MARKERS)]
            rows += [(correlated, gene, row + 1) for row, gene in genes["feature"].items()]
    ranks = pd.DataFrame(rows, columns=["correlated", "gene", "rank"]).pivot_table(
        "rank", "correlated", "gene"
    )
    print(
        f"\nMean rank among the {mdata.n_vars:,} features of om.datasets.brca()\n{ranks.round().to_string()}"
    )


def print_speed() -> None:
    mdata = om.datasets.brca()
    model = om.tl.omidient(mdata, progress=False)
    jobs = {
        "omidient": lambda: om.tl.omidient(mdata, progress=False),
        "biomarkers": lambda: om.tl.biomarkers(mdata, model),
        "top_features": lambda: om.tl.top_features(mdata),
        "evaluate_imputation": lambda: om.tl.evaluate_imputation(mdata, model),
        "MOFA+": lambda: peers.mofa([omic.values for omic in align(mdata).omics.values()], 0),
    }
    # The first run of each pays for its imports.
    times = pd.Series({name: min(seconds(job), seconds(job)) for name, job in jobs.items()})
    table = pd.DataFrame({"CPU seconds": times, "times the fit": times / times["omidient"]})
    print(f"\nOn om.datasets.brca()\n{table.round(2).to_string()}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("cohorts", nargs="*", type=Path)
    parser.add_argument("--recipes", nargs="+", choices=RECIPES, default=RECIPES)
    parser.add_argument("--tasks", nargs="+", choices=TASKS, default=TASKS)
    parser.add_argument("--label", default="subtype", help="the obs column with the known classes")
    parser.add_argument("--seeds", type=int, default=1)
    args = parser.parse_args()
    warnings.simplefilter("ignore")
    if "tables" in args.tasks:
        given = {path.stem: read_h5mu(path) for path in args.cohorts} or {"brca": om.datasets.brca()}
        cohorts = {
            name: protocol.labelled_samples(protocol.complete_samples(mdata), args.label)
            for name, mdata in given.items()
        }
        print_tables(cohorts, args.recipes, args.label, args.seeds)
    if "biomarkers" in args.tasks:
        print_biomarkers(args.seeds)
    if "speed" in args.tasks:
        print_speed()


if __name__ == "__main__":
    main()
