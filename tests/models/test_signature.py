"""A signature: that it is small, that its score is honest, and that it needs its own features alone."""

import mudata
import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from typer.testing import CliRunner

import omidient as om
from omidient.cli import app
from omidient.io.model_file import read_model_file
from omidient.results import Fit
from omidient.stats.survival import concordance

N, TRAINING = 400, slice(0, 200)
NAMES = [f"s{i:03}" for i in range(N)]
SIGNAL = {"rna_0", "rna_1", "protein_0"}


@pytest.fixture(scope="module")
def truth():
    """Three features in two omics decide a class, a number and a time; a third omic is noise."""
    rng = np.random.default_rng(0)
    tables = {
        name: pd.DataFrame(rng.normal(size=(N, 60)), NAMES).add_prefix(f"{name}_")
        for name in ("meth", "protein", "rna")
    }
    risk = tables["rna"]["rna_0"] - tables["rna"]["rna_1"] + tables["protein"]["protein_0"]
    obs = {
        "class": np.where(risk + rng.logistic(0, 0.3, N) > 0, "HER2+/ER-", "other"),
        "dose": 100 + 10 * risk + rng.normal(0, 5, N),
        "time": rng.exponential(np.exp(-risk)),
        "event": rng.random(N) < 0.8,
    }
    return tables, pd.DataFrame(obs, NAMES)


@pytest.fixture
def cohort(truth, build):
    def cohort(rows=TRAINING, **tables):
        mdata = build(**{name: table[rows] for name, table in (tables or truth[0]).items()})
        mdata.obs = truth[1].loc[mdata.obs_names]
        return mdata

    return cohort


def find(mdata, outcome="class", **options):
    return om.tl.signature(mdata, outcome, **{"max_features": 12, "n_folds": 5, "progress": False} | options)


def assay(tables, model):
    return {name: tables[name][features] for name, features in model.features_.items()}


@pytest.mark.parametrize("outcome", ["class", "dose", ("time", "event")])
def test_the_planted_features_are_found_and_suffice_from_a_file(outcome, cohort, truth, tmp_path):
    find(train := cohort(), outcome).save(tmp_path / "m")
    train.write(tmp_path / "fit.h5mu")
    record, model = mudata.read_h5mu(tmp_path / "fit.h5mu").uns["signature"], om.load(tmp_path / "m")
    assert set(record["panel"]["feature"]) == SIGNAL
    assert (record["panel"]["frequency"] == 1).all()
    assert "meth" not in read_model_file(tmp_path / "m")["schema"]["omics"]
    table = model.predict(new := cohort(slice(200, N), **assay(truth[0], model)))
    pd.testing.assert_frame_equal(table, model.predict(cohort(slice(200, N))))
    observed, promised = new.obs, record["summary"]["score"][0]
    if outcome == "class":
        assert (table["prediction"] == observed["class"]).mean() > 0.85
        covered = [name in own for name, own in zip(observed["class"], table["class_set"], strict=True)]
        assert 0.91 < np.mean(covered) < 0.99
    elif outcome == "dose":
        assert 0.91 < observed["dose"].between(table["lower"], table["upper"]).mean() < 0.99
        assert np.corrcoef(table["prediction"], observed["dose"])[0, 1] ** 2 == pytest.approx(
            promised, abs=0.05
        )
    else:
        reached = concordance(observed["time"], observed["event"], table["prediction"].to_numpy())
        assert reached == pytest.approx(promised, abs=0.05)
        assert table["prediction"].std() == pytest.approx(3**0.5, rel=0.25)


def test_features_that_fit_by_chance_earn_no_score(build):
    rng = np.random.default_rng(0)
    mdata = build(rna=pd.DataFrame(rng.normal(size=(60, 2000)), NAMES[:60]).add_prefix("g"))
    mdata.obs["class"] = ["a", "b"] * 30
    with pytest.warns(UserWarning, match="predicts 'class' poorly"):
        model = find(mdata, n_features=12)
    assert mdata.uns["signature"]["summary"]["score"][0] < 0.05
    assert model.predict_proba(mdata).max(axis=None) < 0.8


def test_a_subjects_samples_do_not_vouch_for_each_other(build):
    rng = np.random.default_rng(0)
    values = rng.normal(size=(30, 300)).repeat(3, axis=0) + rng.normal(0, 0.1, (90, 300))
    mdata = build(rna=pd.DataFrame(values, NAMES[:90]).add_prefix("g"))
    mdata.obs = mdata.obs.assign(donor=np.arange(90) // 3, dose=rng.normal(size=30).repeat(3))
    assert find(mdata, "dose", subject=False).diagnostics_["summary"]["score"][0] > 0.5
    with pytest.warns(UserWarning, match="poorly"):
        find(mdata, "dose", subject="donor")


def test_one_feature_is_a_signature_and_the_average_patient_fits_it(cohort, truth):
    model = find(cohort(rna=truth[0]["rna"]), n_features=1)
    ((feature,),) = model.features_.values()
    values = pd.DataFrame(
        {feature: truth[0]["rna"][feature][TRAINING].mean() + np.array([-2, 0, 2])}, NAMES[:3]
    )
    probabilities = model.predict_proba(cohort(rna=values))["other"]
    assert probabilities.iloc[1] == pytest.approx(0.5, abs=0.1)
    assert abs(probabilities.iloc[0] - probabilities.iloc[2]) > 0.6


def test_the_training_samples_are_known_among_others_without_an_outcome(cohort):
    mdata = cohort(slice(0, N))
    mdata.obs["dose"] = mdata.obs["dose"].where(np.arange(N) < 60)
    find(mdata, "dose", n_features=2)
    assert Fit.behind(mdata, "X_signature").has_seen(["dose"])


def test_counts_need_no_library_size_at_any_depth(cohort, truth, tmp_path):
    rng, logs = np.random.default_rng(0), truth[0]["rna"]
    # The first gene of the signature outweighs the panel, and the last ten are steady.
    means = np.exp(logs * np.r_[np.ones(50), np.full(10, 0.05)] + np.r_[9, np.full(49, 4), np.full(10, 7)])

    def counted(depth):
        return pd.DataFrame(rng.poisson(means * depth * rng.lognormal(0, 0.7, (N, 1))), NAMES, logs.columns)

    model = find(cohort(rna=counted(1), protein=truth[0]["protein"]), "dose", n_features=3)
    panel = model.diagnostics_["panel"].groupby("role")["feature"].agg(set)
    assert panel["predictor"] == SIGNAL
    assert panel["reference"] < set(logs.columns[50:])
    deep = assay({"rna": counted(50), "protein": truth[0]["protein"]}, model)
    model.save(tmp_path / "m")
    table = om.load(tmp_path / "m").predict(new := cohort(slice(200, N), **deep))
    assert table["prediction"].isna().mean() < 0.04
    assert (table["prediction"] - new.obs["dose"]).abs().mean() < 6.5


def test_a_patient_who_lacks_much_of_the_signature_gets_a_reason(cohort, truth):
    tables = truth[0] | {
        "rna": truth[0]["rna"].drop(NAMES[:4]),
        "protein": truth[0]["protein"].drop(NAMES[:2]),
    }
    mdata = cohort(slice(0, 190), **tables)[NAMES[:190]].copy()
    model = find(mdata, n_features=3)
    with pytest.warns(UserWarning, match="does not fit 4 of these"):
        table, probabilities = model.predict(mdata), model.predict_proba(mdata)
    assert list(table.index[table["prediction"].isna()]) == NAMES[:4]
    assert table["reason"][:4].str.contains("missing").all()
    assert probabilities[:4].isna().all(axis=None)


def test_no_order_and_no_number_of_workers_matters(cohort, truth):
    turned = {name: table[TRAINING].iloc[::-1, ::-1] for name, table in reversed(truth[0].items())}
    with om.parallel(n_jobs=1):
        first = find(cohort())
    with om.parallel(n_jobs=2):
        second = find(cohort(**turned))
    assert_allclose(first.predict_proba(cohort()), second.predict_proba(cohort()), atol=1e-5)


def test_a_file_holds_no_digest_of_a_few_values(cohort, tmp_path):
    find(mdata := cohort()).save(tmp_path / "m")
    assert read_model_file(tmp_path / "m")["supervision"]["digests"] is None
    om.load(tmp_path / "m").annotate(mdata)
    with pytest.raises(om.NotApplicableError, match="no held-out"):
        om.pl.roc(mdata)


@pytest.mark.parametrize(
    ("options", "message"),
    [({"keep": 95}, "at most 1"), ({"n_features": 0}, "n_features"), ({"kind": "count"}, "kind")],
)
def test_bad_options_are_refused(cohort, options, message):
    with pytest.raises(ValueError, match=message):
        find(cohort(), **options)


def test_the_shell_fits_reports_and_predicts_from_tables_of_the_panel(cohort, truth, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    cohort().write("in.h5mu")

    def omidient(line):
        result = CliRunner().invoke(app, line, catch_exceptions=False)
        assert result.exit_code == 0, result.output

    omidient("run in.h5mu --method signature --outcome class --set max_features=6 --out run")
    page = (tmp_path / "run/report.html").read_text("utf-8")
    assert all(text in page for text in ("Score against size", "mistaken for which", "rna_0"))
    assert "not drawn" not in page.partition('id="prediction"')[2]
    truth[1][200:].to_csv("clinical.csv", index_label="sample")
    for name, features in pd.read_csv("run/panel.csv").groupby("omic")["feature"]:
        table = truth[0][name][200:][features]
        table.mask(table.index.to_series() == NAMES[200], axis=0).to_csv(f"{name}.csv", index_label="sample")
    omidient("predict run --omic rna=rna.csv --omic protein=protein.csv --samples clinical.csv --out new")
    predicted = pd.read_csv("new/predictions.csv", index_col=0)["prediction"].dropna()
    assert (predicted == truth[1]["class"][predicted.index]).mean() > 0.85
    probabilities = pd.read_csv("new/class_probabilities.csv", index_col=0).dropna()
    assert probabilities.idxmax(axis=1).tolist() == predicted.tolist()
    assert "new samples whose class is known" in (tmp_path / "new/report.html").read_text("utf-8")
