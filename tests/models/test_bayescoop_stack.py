"""BayesCOOP's dense part, and what it gives for many classes and for a time to an event."""

import mudata
import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from pandas.testing import assert_frame_equal
from scipy import special
from sklearn.linear_model import Ridge
from typer.testing import CliRunner

import omidient as om
from omidient.cli import app
from omidient.io.h5mu import write_h5mu
from omidient.io.model_file import read_model_file
from omidient.models.bayescoop import dense
from omidient.models.bayescoop.design import Design, Target
from omidient.models.bayescoop.gibbs import posterior_mean
from omidient.models.bayescoop.likelihoods import BINARY, Response
from omidient.models.bayescoop.performance import added_value
from omidient.models.bayescoop.terms import Terms
from omidient.wording import NotApplicableError

CLASSES = ["Basal", "HER2+/ER-", "Lum A", "Lum B"]
QUICK = {"n_draws": 40, "progress": False}
SURVIVAL = ("time", "event")


@pytest.fixture(scope="module")
def simulate(build):
    """Feature k of `a` raises class k, and `b` repeats `a` with noise. Risk follows a's f0, and age."""

    def simulate(n, seed):
        rng, ids = np.random.default_rng(seed), [f"S{seed}_{number:04d}" for number in range(n)]
        a, noise = (pd.DataFrame(rng.normal(size=(n, 30)), ids).add_prefix("f") for _ in "ab")
        mdata = build(a=a, b=0.6 * a + 0.8 * noise)
        obs, logits = mdata.obs, 2 * a.to_numpy()[:, :4] + [0.5, 0, 0, -0.5]
        mdata.obsm["truth"] = special.softmax(logits, axis=1)
        obs["subtype"] = np.array(CLASSES)[(logits + rng.gumbel(size=(n, 4))).argmax(axis=1)]
        obs["age"] = rng.normal(60, 10, n)
        obs["rate"] = np.exp(0.8 * a["f0"] + 0.05 * (obs["age"] - 60)) / 1000
        death, end = rng.exponential(1 / obs["rate"]), rng.uniform(200, 3000, n)
        obs["time"], obs["event"] = np.minimum(death, end), death < end
        return mdata

    return simulate


@pytest.fixture(scope="module")
def classified(simulate):
    mdata = simulate(400, 0)
    return mdata, om.tl.bayescoop(mdata, "subtype", **QUICK)


@pytest.fixture(scope="module")
def timed(simulate):
    mdata = simulate(400, 0)
    return mdata, om.tl.bayescoop(mdata, SURVIVAL, covariates="age", **QUICK)


@pytest.fixture(scope="module")
def new(simulate):
    return simulate(1500, 1)


def covered(table, observed):
    return np.mean(
        [truth in text.split(" | ") for truth, text in zip(observed, table["class_set"], strict=True)]
    )


def test_the_probabilities_of_many_classes_are_near_the_true_ones(classified, new):
    probabilities, table = classified[1].predict_proba(new), classified[1].predict(new)
    assert list(probabilities) == CLASSES
    assert_allclose(probabilities.sum(axis=1), 1)
    assert np.abs(probabilities.to_numpy() - new.obsm["truth"]).mean() < 0.06
    assert (table["prediction"].astype(str) == probabilities.idxmax(axis=1)).all()
    assert 0.92 < covered(table, new.obs["subtype"]) < 0.98
    assert 0.75 < covered(classified[1].predict(new, level=0.8), new.obs["subtype"]) < 0.86


def test_each_class_has_its_own_features(classified):
    top = classified[1].coefficients_.head(4).sort_values("feature")
    assert top[["omic", "feature", "class"]].to_numpy().tolist() == [
        ["a", f"f{k}", CLASSES[k]] for k in range(4)
    ]
    assert (top["selected"] & (top["lower"] > 0)).all()
    by_class = top.filter(like="stacked_").to_numpy()
    assert by_class.argmax(axis=1).tolist() == [0, 1, 2, 3]
    assert_allclose(np.diag(by_class), top["stacked"])


def test_patients_without_the_telling_omic_get_humbler_probabilities(classified, new, build):
    table = classified[1].predict(build(b=new["b"].to_df()))
    right = (table["label"].astype(str) == new.obs["subtype"]).mean()
    assert 0.4 < right < 0.6
    assert table["probability"].mean() == pytest.approx(right, abs=0.08)
    assert covered(table, new.obs["subtype"]) > 0.92


def test_patients_without_an_outcome_are_predicted_from_the_omics_that_they_have(simulate, build):
    whole = simulate(80, 2)
    mdata = build(a=whole["a"].to_df(), b=whole["b"].to_df()[:77])
    mdata.obs["subtype"] = whole.obs["subtype"][:77]
    model = om.tl.bayescoop(mdata, "subtype", mode="map", progress=False)
    stored = mdata.uns["bayescoop"]["predictions"].query("~out_of_fold")
    assert_allclose(stored["probability"], model.predict(mdata)["probability"][77:], rtol=1e-5)


def test_shuffled_classes_give_no_confidence(simulate, new):
    mdata = simulate(120, 2)
    mdata.obs["subtype"] = np.random.default_rng(0).permutation(mdata.obs["subtype"])
    model = om.BayesCOOP(**QUICK).fit(mdata, "subtype")
    assert model.diagnostics_["summary"].loc[0, "score"] < 0.6
    assert model.predict(new)["probability"].mean() < 0.42


def test_a_class_of_a_few_patients_gets_no_coefficients(simulate, tmp_path):
    mdata = simulate(80, 2)
    mdata.obs["subtype"] = ["Few"] * 3 + list(mdata.obs["subtype"][3:])
    with pytest.warns(UserWarning, match="'Few' of 'subtype' has fewer than five"):
        model = om.BayesCOOP(**QUICK).fit(mdata, "subtype")
    assert model.predict_proba(mdata)["Few"].nunique() == 1
    model.save(tmp_path / "model")
    state = read_model_file(tmp_path / "model")["state"]
    assert len(state["coefficients"]) == 4
    assert not state["deviations"].any()


def test_a_class_of_one_subject_is_refused(simulate):
    mdata = simulate(80, 2)
    mdata.obs["patient"] = np.where(mdata.obs["subtype"] == "Basal", "one", mdata.obs_names)
    with pytest.raises(ValueError, match="all samples of a class"):
        om.BayesCOOP(**QUICK).fit(mdata, "subtype", subject="patient")


def test_many_classes_survive_their_files_and_are_drawn(classified, new, tmp_path):
    mdata, model = classified
    model.save(tmp_path / "model")
    assert_frame_equal(om.load(tmp_path / "model").predict_proba(new), model.predict_proba(new))
    write_h5mu(mdata, tmp_path / "fit.h5mu")
    back = mudata.read_h5mu(tmp_path / "fit.h5mu")
    labels = om.pl.bayescoop_effects(back, n_features=4).axes[0].get_yticklabels()
    assert "f1 (HER2+/ER-)" in {label.get_text() for label in labels}
    points = om.pl.tables.bayescoop_predictions(back)
    assert 0.6 < (points["status"] == "Right").mean() < 0.8
    om.write_report(back, tmp_path / "report.html", use_rep="X_bayescoop")
    assert "The 95% sets of classes hold 9" in (tmp_path / "report.html").read_text()


def test_the_stack_follows_the_signal(build):
    rng, ids = np.random.default_rng(0), [f"P{number:03d}" for number in range(700)]
    a, b = (pd.DataFrame(rng.normal(size=(700, 150)), ids).add_prefix("f") for _ in "ab")
    mdata, noise = build(a=a, b=b), 0.3 * rng.normal(size=700)
    mdata.obs["spread"], mdata.obs["single"] = a.sum(axis=1) / 150**0.5 + noise, a["f0"] + noise
    train, new = mdata[:200].copy(), mdata[200:]

    def error(outcome, **options):
        model = om.BayesCOOP(rho=0, **QUICK, **options).fit(train, outcome)
        return ((model.predict(new)["prediction"] - new.obs[outcome]) ** 2).mean()

    def sparse_share(outcome):
        train.obs["high"] = train.obs[outcome] > 0
        return om.BayesCOOP(rho=0, **QUICK).fit(train, "high").diagnostics_["summary"].loc[0, "sparse_share"]

    assert error("spread") < 0.9 * error("spread", dense=False, mode="map")
    assert error("single") < 0.11
    assert sparse_share("spread") < 0.15 < sparse_share("single")


def test_the_gibbs_mean_weighs_twin_features_alike_and_leaves_them_unshrunk():
    rng = np.random.default_rng(0)
    x = np.vstack([np.ones(200), rng.normal(size=(50, 200))]).astype(np.float32)
    x[2] = x[1]
    y = x[1] - 0.5 * x[3] + 0.5 * rng.normal(size=200)
    design = Design(x, np.isnan(x), np.array([0, 1, 51]), np.ones((2, 200), bool))
    mean = posterior_mean(design, y - y.mean(), np.array([50]), 20_000, [0])
    assert_allclose([mean[1] + mean[2], mean[3]], np.linalg.lstsq(x[[0, 1, 3]].T, y)[0][1:], atol=0.02)
    assert min(mean[1:3]) > 0.25
    assert np.abs(mean[4:]).max() < 0.03


def test_the_shell_gives_survival_at_the_times_asked(timed, simulate, tmp_path):
    timed[1].save(tmp_path / "model.omidient")
    write_h5mu(few := simulate(12, 3), tmp_path / "new.h5mu")
    paths = [str(tmp_path / name) for name in ("model.omidient", "new.h5mu", "out")]
    command = ["predict", *paths[:2], "--out", paths[2], "--set", "times=365,730", "--no-report"]
    assert CliRunner().invoke(app, command, catch_exceptions=False).exit_code == 0
    written = pd.read_csv(tmp_path / "out" / "predictions.csv")
    assert_allclose(written["survival_730"], timed[1].predict_survival(few, 730)[730], rtol=1e-4)


@pytest.mark.parametrize("width", [10, 80])
def test_the_plain_dense_member_is_ridge_beside_free_covariates(width):
    rng = np.random.default_rng(0)
    x = np.vstack([np.ones(40), rng.normal(size=(1 + width, 40))]).astype(np.float32)
    rest = np.eye(40) - np.linalg.pinv(x[:2]) @ x[:2]
    y, features = rng.normal(size=40) @ rest, x[2:] @ rest
    design = Design(x, np.isnan(x), np.array([0, 2, 2 + width]), np.ones((2, 40), bool))
    ours = dense.ridge_fits(design, y[None], np.ones(40))[0, 0, 2:]
    penalty = dense.PENALTIES[0] * (features**2).sum() / 40
    assert_allclose(ours, Ridge(penalty).fit(features.T, y / y.std()).coef_, atol=1e-4)


def test_only_a_long_tail_is_drawn_in():
    normal = np.random.default_rng(0).normal(size=500)
    values = np.column_stack([normal, np.exp(2 * normal)])
    values = (values - values.mean(axis=0)) / values.std(axis=0)
    terms = Terms.learn(values, 3, soften=True)
    plain, softened = np.corrcoef(normal, terms.standardise(values))[0, 1:]
    assert plain > 0.999
    assert softened > np.corrcoef(normal, values[:, 1])[0, 1] + 0.15


def test_survival_curves_are_near_the_true_ones(timed, new):
    times = [100, 500, 1500]
    curves = timed[1].predict_survival(new, times)
    assert np.abs(curves - np.exp(-np.outer(new.obs["rate"], times))).mean().max() < 0.05
    assert_allclose(timed[1].predict(new, times=500)["survival_500"], curves[500])
    whole = timed[1].predict_survival(new)
    assert (whole[0] == 1).all()
    assert (np.diff(whole, axis=1) <= 0).all()


def test_a_curve_ends_with_the_follow_up_and_holds_no_patients_time(timed, new, classified):
    mdata, model = timed
    with pytest.warns(UserWarning, match="followed beyond 2[0-9]{3}"):
        assert model.predict_survival(new, [1000, 5000]).isna().mean().tolist() == [0, 1]
    assert not np.isin(model.predict_survival(new).columns, mdata.obs["time"]).any()
    with pytest.raises(NotApplicableError, match="no survival curves"):
        classified[1].predict(new, times=365)


def test_the_omics_add_to_the_covariates_only_what_is_their_own(timed, simulate):
    added = timed[0].uns["bayescoop"]["added_value"].iloc[0]
    assert 0.55 < added["covariates"] < 0.66
    assert 0 < added["lower"] < added["gain"] < added["upper"]
    mdata = simulate(400, 0)
    mdata.obs["marker"] = mdata["a"].X[:, 0]
    added = (
        om.BayesCOOP(**QUICK).fit(mdata, SURVIVAL, covariates=["age", "marker"]).diagnostics_["added_value"]
    )
    assert added.loc[0, "lower"] < 0
    assert abs(added.loc[0, "gain"]) < 0.02


def test_noise_gains_nothing_on_covariates_that_do_worse_than_chance():
    rng, y = np.random.default_rng(0), np.arange(400) % 2.0
    target = Target(Response(BINARY, y, np.zeros(400)), np.zeros(400), np.arange(400))
    misleading, noise = rng.normal(size=(1, 400)) - 0.7 * y, rng.normal(size=(1, 400))
    added = added_value([target], misleading, noise, 0).iloc[0]
    assert added["covariates"] < 0.4
    assert added["gain"] == pytest.approx(added["with_omics"] - 0.5)
    assert added["lower"] < 0 < added["upper"]


def test_new_patients_are_annotated_without_their_covariates(simulate):
    model, new = om.BayesCOOP(**QUICK).fit(simulate(80, 0), "subtype", covariates="age"), simulate(20, 1)
    model.annotate(new)
    assert "probabilities" in new.uns["bayescoop"]
    del new.obs["age"]
    model.annotate(new)
    assert "probabilities" not in new.uns["bayescoop"]
    assert_allclose(new.obsm["X_bayescoop"], model.transform(new))


def test_the_report_says_when_the_gain_is_over_chance(simulate, tmp_path):
    mdata = simulate(80, 0)
    mdata.obs["site"] = [f"site {number % 12}" for number in range(80)]
    om.tl.bayescoop(mdata, "rate", covariates="site", **QUICK)
    added = mdata.uns["bayescoop"]["added_value"].iloc[0]
    assert added["covariates"] < 0
    om.write_report(mdata, tmp_path / "report.html", use_rep="X_bayescoop")
    assert f"add {added['with_omics']:.2f} to chance" in (tmp_path / "report.html").read_text("utf-8")
