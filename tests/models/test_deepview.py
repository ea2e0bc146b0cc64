"""iDeepViewLearn as users meet it. Its parts are in test_deepview_parts.py, its figures in the benchmark."""

from itertools import combinations

import mudata
import numpy as np
import pandas as pd
import pytest
import torch
from numpy.testing import assert_allclose, assert_array_equal

import omidient as om
from omidient.models.prediction.held_out import class_scores
from omidient.stats.survival import concordance


def make(**options):
    return om.DeepViewLearn(**{"n_features": 20, "n_steps": 5, "progress": False} | options)


def signal_kept(model, mdata):
    return np.mean(
        [mdata[omic].var["signal"][names].mean() for omic, names in model.selected_features_.items()]
    )


@pytest.fixture
def small():
    return om.datasets.simulate_linear(n_samples=60, n_features=40)


@pytest.fixture(scope="module")
def cohort():
    mdata = om.datasets.simulate_linear(n_samples=240, n_features=150)
    rng = np.random.default_rng(0)
    level = mdata.obs["subtype"].cat.codes.to_numpy(float)
    times = rng.exponential(np.exp(-2.0 * level))
    mdata.obs = mdata.obs.assign(
        dose=1000 + 50 * level + rng.normal(0, 5, 240), time=times, event=rng.random(240) < 0.7
    )
    return mdata[:120].copy(), mdata[120:].copy()


@pytest.fixture(scope="module")
def model(cohort):
    return make(n_steps=60).fit(cohort[0], "subtype")


def test_the_signal_is_selected_and_classes_are_predicted(model, cohort):
    test = cohort[1]
    assert signal_kept(model, test) == 1
    assert (model.predict(test)["prediction"] == test.obs["subtype"]).mean() > 0.97
    assert model.diagnostics_["predictor"].query("chosen")["score"].item() > 0.97


def test_probabilities_and_sets_agree_with_the_prediction_also_from_a_file(model, cohort, tmp_path):
    model.save(tmp_path / "m")
    probabilities, table = om.load(tmp_path / "m").predict_proba(cohort[1]), model.predict(cohort[1])
    assert list(probabilities) == ["C1", "C2", "C3"]
    assert_allclose(probabilities.sum(axis=1), 1)
    assert_array_equal(probabilities.idxmax(axis=1), table["prediction"])
    assert_array_equal(probabilities.max(axis=1), table["probability"])
    assert table["probability"].mean() > 0.95
    assert_array_equal(table["class_set"].str[:2], table["prediction"])


def test_classes_that_follow_nothing_but_the_subject_are_not_predicted(build):
    rng, names = np.random.default_rng(0), [f"s{i:03}" for i in range(120)]
    twins = [rng.normal(size=(60, 30)).repeat(2, axis=0) + rng.normal(0, 0.1, (120, 30)) for _ in "ab"]
    mdata = build(
        **{name: pd.DataFrame(x, names).add_prefix(name) for name, x in zip("ab", twins, strict=True)}
    )
    mdata.obs = mdata.obs.assign(donor=np.arange(120) // 2, y=np.array(["u", "v"])[np.arange(120) // 2 % 2])
    scores = {}
    for subject in (False, "donor"):
        om.tl.deepview(mdata, "y", n_features=20, n_steps=5, subject=subject, progress=False)
        scores[subject] = class_scores(mdata.uns["deepview"]["probabilities"])
    assert scores[False]["log_loss"] < 0.62 < 0.66 < scores["donor"]["log_loss"] < 0.76
    assert scores["donor"]["coverage"] > 0.9


def test_only_patients_that_the_model_has_not_seen_are_scored(model, cohort):
    both = om.datasets.simulate_linear(n_samples=240, n_features=150)[100:140].copy()
    model.annotate(both)
    table = both.uns["deepview"]["probabilities"]
    assert set(table["sample"]) == set(cohort[1].obs_names[:20])
    assert not table["out_of_fold"].any()


def test_a_cohort_smaller_than_the_papers_decoder_is_ranked():
    mdata = om.datasets.simulate_linear(setting=2, n_samples=70, n_features=400)
    assert signal_kept(make(n_steps=150).fit(mdata), mdata) == 1


def test_a_wide_omic_is_ranked_whole_from_a_code_of_some_features(monkeypatch):
    monkeypatch.setattr("omidient.models.deepview.ranking.MOST_TRAINED", 15)
    monkeypatch.setattr("omidient.models.deepview.ranking.MOST_BATCH_VALUES", 0)
    mdata = om.datasets.simulate_linear(n_samples=150, n_features=300)
    assert signal_kept(make(n_steps=20).fit(mdata), mdata) == 1


def test_a_large_cohort_is_calibrated_on_enough_folds_for_its_rarest_class(small, monkeypatch):
    monkeypatch.setattr("omidient.models.deepview.validation.MOST_VALUES", 0)
    monkeypatch.setattr("omidient.models.deepview.validation.ENOUGH_HELD_OUT", 10)
    om.tl.deepview(small, "subtype", n_features=20, n_steps=5, progress=False)
    truth = small.uns["deepview"]["probabilities"].query("observed")
    assert truth["class"].value_counts().tolist() == [8, 8, 8]
    assert truth["class"].tolist() == small.obs["subtype"][truth["sample"]].tolist()
    assert truth["predicted"].mean() > 0.9


def test_no_noise_feature_gets_a_spare_dimension_to_itself():
    mdata = om.datasets.simulate_linear(n_samples=300, n_features=200)
    for omic, table in make(n_steps=40).fit(mdata).feature_tables_.items():
        assert table["score"][~mdata[omic].var["signal"]].max() < 0.6


def test_features_that_are_related_but_uncorrelated_are_selected():
    mdata = om.datasets.simulate_nonlinear(n_samples=400, n_features=300)
    scores = np.hstack([(omic.X - omic.X.mean(0)) / omic.X.std(0) for omic in mdata.mod.values()])
    _, sizes, axes = np.linalg.svd(scores, full_matrices=False)
    best = np.linalg.norm(axes[:10].T * sizes[:10], axis=1).reshape(2, -1).argsort()[:, -20:]
    linear = np.mean(
        [omic.var["signal"].iloc[b].mean() for omic, b in zip(mdata.mod.values(), best, strict=True)]
    )
    assert signal_kept(make(n_steps=150).fit(mdata), mdata) > linear + 0.08


def test_a_sample_does_not_depend_on_the_rows_beside_it(model, cohort, build):
    rng, copies = np.random.default_rng(0), [f"N{i}" for i in range(600)]
    tables = {
        name: adata.to_df().sample(600, replace=True, random_state=0) for name, adata in cohort[1].mod.items()
    }
    new = build(**{k: (v + rng.normal(0, 0.1, v.shape)).set_axis(copies) for k, v in tables.items()})
    codes, predictions = model.transform(new), model.predict(new)
    for rows in (np.arange(600)[::-1], [3], [599, 0]):
        part = new[new.obs_names[rows]].copy()
        expected = new.obs_names.get_indexer(part.obs_names)
        assert_allclose(model.transform(part), codes[expected], atol=1e-6)
        pd.testing.assert_frame_equal(model.predict(part), predictions.iloc[expected], atol=1e-5)
    assert np.linalg.norm(codes, axis=1).max() <= 1 + 1e-6


def test_the_outcome_reaches_only_the_predictor(small):
    assert_array_equal(make().fit(small).transform(small), make().fit(small, "subtype").transform(small))
    with pytest.raises(ValueError, match="without an outcome"):
        make().fit(small).predict(small)


def test_numbers_and_survival_are_predicted_also_from_a_file(cohort, tmp_path):
    train, test = cohort
    predictions = []
    for outcome in ("dose", ("time", "event")):
        model = make(n_steps=20).fit(train, outcome)
        model.save(tmp_path / "m", overwrite=True)
        pd.testing.assert_frame_equal(om.load(tmp_path / "m").predict(test), model.predict(test))
        predictions.append(model.predict(test)["prediction"].to_numpy())
    assert np.abs(predictions[0] - test.obs["dose"]).mean() < 10
    assert concordance(test.obs["time"].to_numpy(), test.obs["event"].to_numpy(), predictions[1]) > 0.75


@pytest.mark.parametrize("labels", [[0, 1, 1], [True, False, False], ["HER2+/ER-", "0", "007"], [3, 1, 2]])
def test_classes_come_back_as_they_were_written(small, labels, tmp_path):
    small.obs["ER/PR"] = np.tile(labels, 20)
    make().fit(small, "ER/PR", kind="classes").save(tmp_path / "m")
    assert (om.load(tmp_path / "m").predict(small)["prediction"] == small.obs["ER/PR"]).mean() > 0.9


def test_unknown_outcomes_are_left_out_and_a_class_of_one_is_borne(small):
    small.obs["y"] = [None] * 10 + ["rare"] + small.obs["subtype"].tolist()[11:]
    with pytest.warns(UserWarning, match="'rare' of 'y' has fewer than five"):
        known, whole = (make().fit(mdata, "y").predict(small) for mdata in (small[10:].copy(), small))
    pd.testing.assert_frame_equal(whole, known)


def test_gaps_and_absent_omics_are_masked(cohort, build):
    rng = np.random.default_rng(0)
    train, test = ({name: omic.to_df().copy() for name, omic in part.mod.items()} for part in cohort)
    mrna = train["mrna"].mask(rng.random(train["mrna"].shape) < 0.3)
    scarce = pd.Series(rng.standard_normal(3), mrna.index[:3])
    gappy = build(mrna=mrna.assign(scarce=scarce, flat=1.0), meth=train["meth"].iloc[30:])
    gappy.obs["y"] = cohort[0].obs["subtype"]
    model = make(n_steps=60).fit(gappy, "y")
    assert signal_kept(model, cohort[0]) == 1
    predicted = model.predict(build(meth=test["meth"]))["prediction"]
    assert (predicted == cohort[1].obs["subtype"]).mean() > 0.9
    test["meth"].loc[predicted.index[0], model.selected_features_["meth"]] = np.nan
    with pytest.warns(UserWarning, match="1 samples have none of the selected features"):
        blank = model.predict(build(meth=test["meth"]))["prediction"].isna()
    assert list(blank.index[blank]) == [predicted.index[0]]


def test_reconstructions_are_in_input_units_also_of_an_absent_omic(cohort, build):
    train, test = ({name: 100 + 7 * omic.to_df() for name, omic in part.mod.items()} for part in cohort)
    model = make(n_steps=60).fit(build(**train))
    for given, least in ((test, 0.9), ({"meth": test["meth"]}, 0.85)):
        decoded = model.reconstruct(build(**given))["mrna"].to_df()
        assert list(decoded) == model.selected_features_["mrna"]
        truth = test["mrna"][decoded.columns]
        assert 1 - ((decoded - truth) ** 2).mean().sum() / truth.var().sum() > least


def test_counts_and_shares_of_features(build, untidy):
    model = make(n_features={"mrna": 100, "meth": 0.25, "mutation": 1.0}).fit(build(**untidy))
    counts = {omic: len(names) for omic, names in model.selected_features_.items()}
    assert counts == {"mrna": 60, "meth": 10, "mirna": 2, "mutation": (untidy["mutation"].sum() >= 5).sum()}
    assert not {"flat", "never"} & set(model.selected_features_["mrna"])


def test_a_graph_favours_linked_features_that_agree(build):
    rng = np.random.default_rng(0)
    factors = rng.standard_normal((100, 2))
    names = [f"g{number}" for number in range(20)]
    table = pd.DataFrame(factors.repeat(10, axis=1) + rng.standard_normal((100, 20)), columns=names)
    mdata = build(mrna=table.rename(index=str), meth=table.rename(index=str) + rng.standard_normal((100, 20)))
    for linked in (names[:10], names[10:]):
        model = make(n_features=10, n_components=2, sparsity=0.5, n_steps=60)
        model.fit(mdata, edges={"mrna": list(combinations(linked, 2))})
        assert set(model.selected_features_["mrna"]) == set(linked)


def test_a_search_refits_its_best_trial_whatever_the_workers(cohort):
    options = {"n_trials": 9, "search_space": {"n_features": [1, 20], "cost": [0.5, 2]}, "n_components": 4}
    train = cohort[0][:60].copy()
    with om.parallel(n_jobs=2):
        model = make(**options).fit(train, "dose")
    table = model.diagnostics_["search"]
    assert table["n_features"].tolist() == [20, 1]
    best = make(n_components=4, cost=table["cost"][0]).fit(train, "dose")
    pd.testing.assert_frame_equal(model.predict(cohort[1]), best.predict(cohort[1]))
    with om.parallel(n_jobs=1):
        pd.testing.assert_frame_equal(make(**options).fit(train, "dose").diagnostics_["search"], table)


def test_a_tuning_set_is_scored_as_new_samples_are(small):
    tuning = om.datasets.simulate_linear(n_samples=60, n_features=40)
    tuning = tuning[tuning.obs["subtype"] != "C1"].copy()
    tuning.obs.loc[tuning.obs_names[:10], "subtype"] = "C2"
    model = make(n_trials=1).fit(small, "subtype", tuning=tuning)
    accuracy = (model.predict(tuning)["prediction"] == tuning.obs["subtype"]).mean()
    assert 0.8 < model.diagnostics_["search"]["score"].item() == accuracy < 1


def test_a_search_without_an_outcome_is_scored_on_hidden_entries_of_all_features(cohort):
    model = make(n_steps=40, n_trials=2, search_space={"n_features": [20, 150]})
    scores = model.fit(cohort[0], tuning=cohort[1]).diagnostics_["search"].set_index("n_features")["score"]
    # Only 20 of the 150 features can be predicted, and decoding the others does harm.
    assert scores[150] < scores[20]
    assert 0.1 < scores[20] < 20 / 150


@pytest.mark.parametrize(
    ("options", "arguments", "message"),
    [
        ({"n_features": 2.5}, {}, "count, or a share"),
        ({"n_features": {"rna": 5}}, {}, "names 'rna'"),
        ({"sparsity": 1}, {}, "below 1"),
        ({"cost": 0}, {}, "cost must be a number above 0"),
        ({"learning_rate": 1e30}, {}, "NaN"),
        ({"search_space": {"depth": [1]}}, {}, "names 'depth'"),
        ({"search_space": {"cost": [1]}}, {}, "n_trials"),
        ({"device": "abacus"}, {}, "cannot use the device"),
        ({}, {"outcome": "id"}, "two classes of at least five"),
        ({}, {"edges": {"rna": [("a", "b")]}}, "names 'rna'"),
        ({}, {"edges": {"mrna": [(1, 2)]}}, "No edge joins"),
        ({}, {"edges": {"mrna": [("mrna_1", "mrna_2", -1)]}}, "weights '-1'"),
    ],
)
def test_bad_options_are_refused(small, options, arguments, message):
    small.obs["id"] = small.obs_names
    with pytest.raises(ValueError, match=message):
        make(**options).fit(small, **arguments)


@pytest.mark.parametrize("device", ["cpu", *["cuda"] * torch.cuda.is_available()])
def test_a_model_from_any_device_is_saved_for_the_cpu(small, device, tmp_path):
    make(device=device).fit(small, "subtype", edges={"mrna": [("mrna_1", "mrna_2")]}).save(tmp_path / "m")
    assert (om.load(tmp_path / "m").predict(small)["prediction"] == small.obs["subtype"]).mean() > 0.9


def test_scores_are_written_by_feature_and_drawn(model, cohort, build, tmp_path):
    new = build(
        **{
            name: omic.to_df().iloc[:, ::-1].assign(**{f"new_{name}": 0.0})
            for name, omic in cohort[1].mod.items()
        }
    )
    model.annotate(new)
    new.write(tmp_path / "new.h5mu")
    back = mudata.read_h5mu(tmp_path / "new.h5mu")
    table = om.pl.tables.feature_scores(back).query("omic == 'mrna'")
    assert table["feature"][table["selected"]].tolist() == model.selected_features_["mrna"]
    assert table["score"].is_monotonic_decreasing
    assert len(om.pl.feature_scores(back).axes[0].collections[0].get_offsets()) == 150
    assert_allclose(
        om.pl.tables.omic_weights(back, use_rep="X_deepview")
        .groupby("dimension", observed=True)["weight"]
        .sum(),
        1,
    )
    best = model.selected_features_["mrna"][0]
    expected = np.corrcoef(cohort[0]["mrna"].to_df()[best], model.transform(cohort[0])[:, 0])[0, 1]
    assert back["mrna"].varm["deepview"].at[best, "deepview_1"] == pytest.approx(expected, abs=1e-4)
