import mudata
import numpy as np
import pandas as pd
import pytest
from scipy import stats

import omidient as om
from omidient.analyses.holdout import split
from omidient.analyses.imputation.hiding import hide_and_score


def quick(**options):
    return om.Omidient(**{"n_steps": 2, "progress": False} | options)


def test_every_hidden_entry_is_scored(build, tables):
    training, test = split(build(**tables), quick(), 0.25, 0)
    shown = []

    def threes(given):
        shown.append(given)
        return {
            name: np.full(omic.shape, 3.0) + np.arange(omic.shape[1]) for name, omic in given.omics.items()
        }

    scores, _ = hide_and_score(training, test, {"threes": threes}, [0.3], 0)
    scores = scores.set_index(["omic", "hidden", "method"])
    seen, truth = training.omics["meth"].values, test.omics["meth"].values
    guess = np.tile(3.0 + np.arange(40), (20, 1))
    error, baseline = (np.square((g - truth) / seen.std(axis=0)).sum() for g in (guess, seen.mean(axis=0)))
    correlations = [f(guess.ravel(), truth.ravel()).statistic for f in (stats.pearsonr, stats.spearmanr)]
    expected = [1 - error / baseline, *correlations, 800]
    assert scores.loc["meth", "omic", "threes"].tolist() == pytest.approx(expected, rel=1e-4)
    n_scattered = scores.loc[("meth", "30%", "threes"), "n_entries"]
    assert 200 < n_scattered < 280
    assert sum(np.isnan(given.omics["meth"].values).sum() for given in shown) == 800 + n_scattered
    assert (scores.xs("training mean", level="method")["r2"] == 0).all()


def test_imputation_beats_the_mean_where_there_is_signal_and_only_there():
    strength = {"mrna": 0.8, "meth": 0.8, "mirna": 0}
    mdata = om.datasets.simulate(n_samples=150, shared_strength=strength, private_strength=strength)
    model = quick()
    r2 = (
        om.tl.evaluate_imputation(mdata, model).query("method == 'model'").set_index(["omic", "hidden"])["r2"]
    )
    assert 0.1 < r2["mrna", "omic"] < r2["mrna", "50%"]
    assert r2["mirna"].max() < 0.01
    assert "not fitted" in repr(model)
    values = mdata.uns["omidient_evaluate_imputation"]["values"].query("omic == 'mrna' and hidden == '30%'")
    assert len(values) == 1000
    assert values["true"].corr(values["imputed"]) == pytest.approx(r2["mrna", "30%"] ** 0.5, abs=0.06)


def test_untidy_cohorts_are_evaluated_in_any_order(build, untidy, tmp_path):
    mdata = build(**untidy)
    mdata["mrna"].layers["kept"], mdata["mrna"].X = mdata["mrna"].X, np.zeros(mdata["mrna"].shape)
    options = {"omics": ["mrna", "meth", "mirna"], "scale": {"mutation": "binary"}}
    scores = om.tl.evaluate_imputation(mdata, quick(layer={"mrna": "kept"}, **options), shares=0.3)
    assert np.isfinite(scores[["r2", "pearson", "spearman"]]).all(axis=None)
    shuffled = build(**{name: omic.iloc[::-1, ::-1] for name, omic in reversed(untidy.items())})
    pd.testing.assert_frame_equal(om.tl.evaluate_imputation(shuffled, quick(**options), shares=0.3), scores)
    mdata.write(tmp_path / "fit.h5mu")


def test_without_a_model_the_stored_fit_is_what_is_evaluated(build, tables):
    mdata = build(**tables)
    mdata["meth"].layers["doubled"] = 2 * mdata["meth"].X
    mdata["meth"].X[:] = 0
    model = om.tl.omidient(mdata, omics=["mrna", "meth"], layer={"meth": "doubled"}, n_steps=2)
    pd.testing.assert_frame_equal(
        om.tl.evaluate_imputation(mdata, shares=0.3), om.tl.evaluate_imputation(mdata, model, shares=0.3)
    )


def test_two_omics_may_be_hidden_only_whole(build, tables):
    scores = om.tl.evaluate_imputation(build(mrna=tables["mrna"], meth=tables["meth"]), quick(), shares=[])
    assert scores["n_entries"].tolist() == [16 * 40] * 2 + [16 * 60] * 2


def test_a_rare_omic_is_on_both_sides_of_the_split(build, tables):
    mdata = build(mrna=tables["mrna"], meth=tables["meth"].iloc[:10])
    training, test = split(mdata, quick(), 0.2, 3)
    assert [part.omics["meth"].present.sum() for part in (training, test)] == [8, 2]
    assert training.samples.intersection(test.samples).empty


def test_a_search_prefers_a_sound_rate_and_outlives_the_fit(tmp_path):
    features = {"mrna": 100, "meth": 100}
    mdata = om.datasets.simulate(
        n_samples=200, n_features=features, private_factors=(2, 2, 2), private_strength=1
    )
    # The default recipe starts close to its result, so no rate would set it far back.
    model = om.tl.omidient(mdata, recipe="published", n_steps=10, progress=False)
    with om.parallel(n_jobs=2):
        table = om.tl.search(mdata, model, n_groups=3, rate=[1.5, 0.001], decay=0.1)
    assert table["rate"].tolist() == [0.001, 1.5]
    assert table["score"][0] - table["score"][1] > 2 * table["standard_error"][1] > 0
    with om.parallel(n_jobs=1):
        pd.testing.assert_frame_equal(
            om.tl.search(mdata, model, n_groups=3, rate=[1.5, 0.001], decay=0.1), table
        )

    mdata.write(tmp_path / "fit.h5mu")
    back = mudata.read_h5mu(tmp_path / "fit.h5mu")
    best = om.tl.omidient(back, n_steps=2, progress=False, **back.uns["omidient_search"]["params"]["best"])
    assert (best.n_groups, best.rate) == (3, 0.001)
    assert "omidient_search" in back.uns


def test_a_search_finds_nothing_in_noise():
    mdata = om.datasets.simulate(n_samples=100, shared_strength=0, private_strength=0)
    assert abs(om.tl.search(mdata, quick(n_steps=20), n_groups=4, rate=0.01, decay=1)["score"][0]) < 0.01


def test_rate_and_decay_reach_the_fits_of_an_untidy_cohort(build, untidy):
    table = om.tl.search(build(**untidy), quick(n_steps=10), n_groups=2, rate=[0.001, 0.02], decay=[0, 9])
    assert table["score"].nunique() == 4


@pytest.mark.parametrize(
    ("verb", "options", "message"),
    [
        ("search", {"n_groups": [2, 0]}, "n_groups must be a whole number"),
        ("search", {"rate": []}, "at least one value"),
        ("search", {"test_share": 0.99}, "too few"),
        ("evaluate_imputation", {"shares": [10, 30]}, "0.3 for 30%"),
        ("evaluate_imputation", {"test_share": 20}, "test_share must be"),
    ],
)
def test_bad_options_are_refused_before_any_fit(build, tables, verb, options, message):
    with pytest.raises(ValueError, match=message):
        getattr(om.tl, verb)(build(**tables), **options)
