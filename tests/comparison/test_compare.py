import mudata
import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import omidient as om
from omidient.analyses.comparison.trials import run_trial
from omidient.cohort import read_outcome
from omidient.cohort.folds import stratified_folds


class Memoriser(om.ISM):
    """The most flattered method there could be: it knows its training labels by heart, and nothing else."""

    def fit(self, mdata, outcome, kind):
        self.known = pd.Series(read_outcome(mdata, outcome, kind).values, mdata.obs_names)
        return self

    def transform(self, mdata):
        noise = np.random.default_rng(len(self.known) + int(self.known.index[0][1:])).random(mdata.n_obs)
        return np.c_[100 * self.known.reindex(mdata.obs_names).fillna(0), noise]

    def predict(self, mdata):
        return pd.DataFrame({"prediction": self.known.reindex(mdata.obs_names).fillna(0)})


@pytest.fixture
def mdata():
    mdata = om.datasets.simulate(n_samples=90, n_features={"mrna": 60, "meth": 40}, private_strength=0)
    rng, gradient = np.random.default_rng(0), mdata.obs["subtype"].cat.codes.to_numpy()
    mdata.obs["dose"] = gradient + 0.1 * rng.standard_normal(90)
    mdata.obs["time"] = rng.exponential(np.exp(-2 * gradient))
    mdata.obs["high"] = np.where(gradient > 1, "HER2+/ER-", "0")
    mdata.obs["id"] = mdata.obs_names
    mdata.obs["event"] = rng.random(90) < 0.8
    return mdata


def compare(mdata, methods=None, **options):
    methods = methods or {"ism": om.ISM(n_components=6, n_starts=1)}
    return om.tl.compare(mdata, methods, **{"n_folds": 3, "progress": False} | options).set_index("method")


@pytest.mark.parametrize(
    ("labels", "metric", "good", "chance"),
    [
        ("subtype", "macro_f1", 0.9, 0.4),
        ("high", "auc_roc", 0.9, 0.65),
        ("dose", "r2", 0.8, 0.1),
        (("time", "event"), "concordance", 0.75, 0.6),
    ],
)
def test_true_labels_score_well_and_shuffled_ones_at_chance(mdata, labels, metric, good, chance):
    scores = compare(mdata, labels=labels).loc["ism"]
    assert (scores["metric"], scores["supervised"]) == (metric, False)
    assert scores["score"] > good
    mdata.obs = mdata.obs.sample(frac=1, random_state=0).set_axis(mdata.obs_names)
    assert compare(mdata, labels=labels).loc["ism", "score"] < chance


def test_learning_labels_by_heart_earns_nothing(mdata):
    scores = compare(mdata, {"rote": Memoriser()}, labels="dose").loc["rote"]
    assert scores["supervised"]
    assert scores["score"] < 0
    assert abs(scores["stability"]) < 0.2


def test_supervised_methods_learn_and_predict_classes(mdata):
    mdata.obs["ER/PR"] = np.where(mdata.obs["dose"] > 1.5, 2.0, 1.0)
    mdata.obs.loc[mdata.obs_names[:6], "ER/PR"] = np.nan
    methods = {
        "deepview": om.DeepViewLearn(n_features=20, n_steps=30),
        "bayescoop": om.BayesCOOP(mode="map", rho=0, n_folds=3),
    }
    scores = compare(mdata, methods, labels="ER/PR", n_folds=2)
    assert scores["supervised"].all()
    assert scores["score"].min() > 0.75


def test_a_signature_of_two_classes_is_scored_by_its_probabilities(mdata):
    methods = {"signature": om.Signature(n_features=8, max_features=8, n_folds=3)}
    mdata.obs["noisy"] = np.where(mdata.obs["dose"] + np.random.default_rng(1).normal(size=90) > 1, "R", "NR")
    outcome = read_outcome(mdata, "noisy")
    trial = run_trial(methods["signature"], mdata[:60], mdata, outcome)
    assert_allclose(
        trial.predictions, methods["signature"].rehearsal().fit(mdata[:60], "noisy").predict_proba(mdata)["R"]
    )
    assert compare(mdata, methods, labels="high").loc["signature", "score"] > 0.75


@pytest.mark.parametrize(("labels", "chance"), [("high", 0.5), ("dose", 0), (("time", "event"), 0.5)])
def test_a_signature_is_scored_on_patients_who_lack_an_omic_too(mdata, labels, chance):
    ragged = mudata.MuData({"mrna": mdata["mrna"][10:].copy(), "meth": mdata["meth"][:80].copy()})
    ragged.obs = mdata.obs.loc[ragged.obs_names]
    methods = {"signature": om.Signature(n_features=4, max_features=4, n_folds=3)}
    assert compare(ragged, methods, labels=labels).loc["signature", "score"] > chance + 0.1


def test_signal_is_stable_and_agreed_on_but_noise_is_not(mdata):
    noise = om.datasets.simulate(
        n_samples=90, n_features={"a": 300, "b": 200}, shared_strength=0, private_strength=0
    )
    found, imagined = (compare(cohort, ["ism", "ilsm"]) for cohort in (mdata, noise))
    assert found[["stability", "agreement"]].min(axis=None) > 0.6
    assert imagined[["stability", "agreement"]].max(axis=None) < 0.5
    assert "score" not in found


def test_order_and_workers_change_nothing_and_only_tables_are_stored(mdata, tmp_path):
    backwards = mdata[::-1].copy()
    with om.parallel(1):
        expected = compare(backwards, labels="subtype").drop(columns="seconds")
    with om.parallel(2):
        scores = compare(mdata, labels="subtype")
    pd.testing.assert_frame_equal(scores.drop(columns="seconds"), expected)
    mdata.write(tmp_path / "compared.h5mu")
    back = mudata.read_h5mu(tmp_path / "compared.h5mu")
    assert not [key for key in back.obsm if key.startswith("X_")]
    first = om.pl.compare(back).axes[0]
    assert first.get_title("left") == "Macro F1"
    assert_allclose(first.patches[0].get_width(), scores["score"])


def test_repeated_samples_of_a_subject_stay_together(build):
    rng, subjects = np.random.default_rng(0), np.arange(15).repeat(6)
    tables = {
        name: pd.DataFrame(rng.standard_normal((15, 40))[subjects] + 0.1 * rng.standard_normal((90, 40)))
        for name in "ab"
    }
    mdata = build(
        **{name: table.rename(index=str, columns=f"{name}{{}}".format) for name, table in tables.items()}
    )
    mdata.obs = mdata.obs.assign(subject=subjects, label=subjects % 3)
    mdata.obs["label"] = mdata.obs["label"].astype("category")
    assert compare(mdata, labels="label", subject=False).loc["ism", "score"] > 0.8
    assert compare(mdata, labels="label").loc["ism", "score"] < 0.6
    assert compare(mdata, labels="label", subject="subject").loc["ism", "score"] < 0.6


def test_folds_are_a_partition_with_each_class_spread_evenly():
    classes = np.random.default_rng(0).choice(3, 50, p=[0.7, 0.2, 0.1])
    folds = stratified_folds(50, 4, seed=0, strata=[classes])
    assert (np.sum(folds, axis=0) == 1).all()
    assert np.ptp([np.bincount(classes[fold], minlength=3) for fold in folds], axis=0).max() == 1


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"methods": ["ism", "mofa"]}, "Unknown method 'mofa'"),
        ({"methods": "bayescoop"}, "'bayescoop' learns from an outcome"),
        ({"omics": ["mrna", "meth"]}, "give 'omics' to each model"),
        ({"labels": "id"}, "90 different values"),
        ({"n_folds": 30}, "a fold has 3 usable samples"),
        ({"subject": "event"}, "2 subjects cannot fill 3 folds"),
    ],
)
def test_a_comparison_that_cannot_work_is_refused_before_any_fit(mdata, options, message):
    with pytest.raises(ValueError, match=message):
        compare(mdata, **options)


def test_latents_and_clusters_of_other_tools_are_scored_on_the_same_folds(mdata):
    rng, codes = np.random.default_rng(0), mdata.obs["subtype"].cat.codes
    mdata.obsm["X_mofa"] = 5 * np.eye(5)[codes] + rng.normal(size=(90, 5))
    mdata.obs["snf"] = rng.integers(3, size=90)
    table = pd.DataFrame(mdata.obsm["X_mofa"], mdata.obs_names)[::-1]
    others = {
        "stored": "X_mofa",
        "table": table,
        "array": mdata.obsm["X_mofa"],
        "right": codes[::-1],
        "snf": "snf",
    }
    scores = compare(mdata, {"ism": om.ISM(n_components=3)} | others, labels="subtype")
    assert scores["held_out"].tolist() == [True] + [False] * 5
    assert scores[1:][["stability", "seconds"]].isna().all(axis=None)
    assert scores["score"][1:4].nunique() == 1
    assert scores.loc["right", ["score", "ari"]].tolist() == [1, 1]
    assert scores.loc["snf", "score"] < 0.5 < 0.9 < scores.loc["stored", "score"]
    assert om.pl.compare(mdata).axes
    mdata.obsm["X_mofa"] = mdata.obsm["X_mofa"][::-1]
    with pytest.raises(ValueError, match="X_mofa"):
        om.pl.compare(mdata)


def test_samples_that_another_tool_lacks_are_left_out(mdata):
    clusters = mdata.obs["event"][:60].astype(str)
    assert compare(mdata, {"snf": clusters}, labels="event").loc["snf", "score"] == 1
    assert mdata.uns["omidient_compare"]["params"]["n_samples"] == 60


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ("subtype", "the labels themselves"),
        ("id", "no clusters"),
        (np.ones((80, 2)), "80 rows and no sample ids"),
        (pd.DataFrame(np.eye(2), ["Factor1", "Factor2"]), "under the same ids"),
        (pd.DataFrame({"id": ["a"] * 90, "factor": 0.5}), "text in column 'id'"),
    ],
)
def test_an_unusable_result_of_another_tool_is_refused(mdata, given, message):
    with pytest.raises(ValueError, match=message):
        compare(mdata, {"other": given}, labels="subtype")
