"""BayesCOOP as its users meet it."""

import mudata
import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from pandas.testing import assert_frame_equal
from scipy import special

import omidient as om
from omidient.io.h5mu import write_h5mu

KINDS = {
    "continuous": {"outcome": "y"},
    "binary": {"outcome": "ER/PR"},
    "count": {"outcome": "lesions", "kind": "count", "exposure": "years"},
    "survival": {"outcome": ("time", "status")},
}
QUICK = {"n_draws": 100, "n_folds": 5, "progress": False}


@pytest.fixture(scope="module")
def simulate(build):
    """Omics `a` and `b` each hold one cause, and the two are correlated; `noise` holds none."""

    def simulate(n, seed):
        rng, ids = np.random.default_rng(seed), [f"S{seed}_{number}" for number in range(n)]
        a, b, noise = (pd.DataFrame(rng.normal(size=(n, 12)), ids).add_prefix("f") for _ in range(3))
        b["f1"] = 0.6 * a["f0"] + 0.8 * b["f1"]
        mdata, eta = build(a=a, b=b, noise=noise), (a["f0"] + b["f1"]).to_numpy()
        obs = mdata.obs
        obs["eta"], obs["years"] = eta, rng.uniform(1, 4, n)
        obs["y"] = 50 + 2 * eta + rng.normal(size=n)
        obs["ER/PR"] = np.where(rng.random(n) < special.expit(1.5 * eta), "HER2+/ER-", "$0$")
        obs["lesions"] = rng.poisson(obs["years"] * np.exp(2 + 0.4 * eta) * rng.gamma(8, 1 / 8, n))
        obs["time"] = rng.exponential(np.exp(-0.7 * eta))
        obs["status"] = np.where(rng.random(n) < 0.75, "Dead", "Alive")
        return mdata

    return simulate


@pytest.fixture(scope="module")
def fits(simulate):
    """For each kind of outcome, the annotated training data and the model."""
    cohorts = {kind: simulate(400, 0) for kind in KINDS}
    return {kind: (mdata, om.tl.bayescoop(mdata, **KINDS[kind], **QUICK)) for kind, mdata in cohorts.items()}


@pytest.fixture(scope="module")
def model(fits):
    return fits["continuous"][1]


@pytest.fixture
def new(simulate):
    return simulate(1000, 1)


def fit(mdata, outcome="y", *, options=(), **given):
    return om.BayesCOOP(**QUICK | {"rho": 0} | dict(options)).fit(mdata, outcome, **given)


def coverage(table, observed):
    return observed.between(table["lower"], table["upper"]).mean()


@pytest.mark.parametrize("kind", KINDS)
def test_the_causes_and_their_omics_are_found(fits, kind):
    mdata, model = fits[kind]
    top = model.coefficients_.head(2)
    assert set(top["omic"] + top["feature"]) == {"af0", "bf1"}
    assert top["selected"].all()
    assert mdata["a"].varm["bayescoop"].loc["f0", "frequency"] > 0.95
    shares = model.diagnostics_["inclusion"].set_index("omic")["share"]
    assert abs(shares["noise"]) < 0.1
    assert shares.sum() == pytest.approx(1)
    assert model.diagnostics_["summary"].loc[0, "score"] > 0.6


def test_an_effect_lies_in_its_credible_interval(fits, model):
    effect, sd = model.feature_tables_["a"].loc["f0"], fits["continuous"][0]["a"].X[:, 0].std(ddof=1)
    assert 1.4 < effect["lower"] < 2 * sd < effect["upper"] < 2.6
    assert 0 < effect["mc_error"] < 0.03
    assert model.diagnostics_["draws"]["error_variance"].median() == pytest.approx(1, abs=0.3)


@pytest.mark.parametrize("kind", ["continuous", "count"])
@pytest.mark.parametrize("level", [0.8, 0.95])
def test_intervals_hold_their_share_of_new_outcomes(fits, new, kind, level):
    table = fits[kind][1].predict(new, level=level)
    assert coverage(table, new.obs[KINDS[kind]["outcome"]]) == pytest.approx(
        level, abs=(1 - level) / 5 + 0.03
    )


def test_a_wide_jitter_does_not_widen_a_well_measured_effect(simulate):
    options = {"prior_scales": (1, 20), "n_folds": 2}
    effect = fit(simulate(400, 0), options=options).feature_tables_["a"].loc["f0"]
    assert effect["upper"] - effect["lower"] < 0.4


def test_probabilities_and_hazards_are_on_their_scale(fits, new):
    classes, hazards = fits["binary"][1].predict(new), fits["survival"][1].predict(new)
    assert (classes["prediction"] - special.expit(1.5 * new.obs["eta"])).abs().mean() < 0.08
    assert (classes["label"] == new.obs["ER/PR"]).mean() > 0.75
    assert np.polyfit(new.obs["eta"], hazards["prediction"], 1)[0] == pytest.approx(0.7, abs=0.2)
    assert (hazards["lower"] < hazards["upper"]).all()


def test_an_absent_omic_is_made_up_for_and_widens_the_interval(model, new, build):
    whole, partial = model.predict(new), model.predict(build(a=new["a"].to_df()))
    assert np.polyfit(new["a"].X[:, 0], partial["prediction"], 1)[0] == pytest.approx(3.2, abs=0.4)
    assert (partial["upper"] - partial["lower"]).mean() > 1.5 * (whole["upper"] - whole["lower"]).mean()
    assert 0.9 < coverage(partial, new.obs["y"]) < 0.99
    new["b"].X[:, 1] = np.nan
    assert coverage(model.predict(new), new.obs["y"]) > 0.9


def test_a_prediction_needs_neither_outcome_nor_other_samples(model, new, build):
    alone = build(**{name: adata.to_df().iloc[[7]] for name, adata in new.mod.items()})
    assert_frame_equal(model.predict(alone), model.predict(new).iloc[[7]])


def test_a_wild_value_counts_as_the_edge_of_the_range(model, new):
    new["a"].X[0, 0], new["a"].X[1, 0] = 1e6, 0
    for adata in new.mod.values():
        adata.X[1, 1:] = adata.X[0, 1:]
    wild, plain = model.predict(new)["prediction"][:2]
    assert 4 < wild - plain < 8


def test_the_unit_of_the_outcome_does_not_matter(simulate, new):
    mdata = simulate(60, 2)
    mdata.obs["small"] = 1e-4 * mdata.obs["y"] - 3
    assert_allclose((fit(mdata, "small").predict(new) + 3) / 1e-4, fit(mdata).predict(new), rtol=1e-4)


def test_workers_do_not_change_the_result(simulate):
    mdata = simulate(40, 2)
    results = []
    for n_jobs in (1, 3):
        with om.parallel(n_jobs):
            results.append(fit(mdata, options={"n_draws": 210}).coefficients_)
    assert_frame_equal(*results, check_exact=True)


def test_samples_without_an_outcome_are_counted_and_teach_nothing(simulate):
    mdata = simulate(60, 2)
    expected = fit(mdata[:50]).predict(mdata[50:])
    mdata.obs.loc[mdata.obs_names[50:], "y"] = np.nan
    om.tl.bayescoop(mdata, "y", rho=0, **QUICK)
    result = mdata.uns["bayescoop"]
    assert result["summary"].loc[0, ["n_samples", "n_left_out"]].tolist() == [50, 10]
    assert result["predictions"]["out_of_fold"].tolist() == [True] * 50 + [False] * 10
    assert_allclose(result["predictions"][expected.columns][50:], expected)


def test_neither_screening_nor_repeated_samples_flatter_the_score(build):
    rng, ids = np.random.default_rng(0), [f"V{number}" for number in range(60)]
    visits = [rng.normal(size=(20, 300)).repeat(3, axis=0) + 0.1 * rng.normal(size=(60, 300)) for _ in "ab"]
    mdata = build(
        **{name: pd.DataFrame(x, ids).add_prefix("f") for name, x in zip("ab", visits, strict=True)}
    )
    mdata.obs["y"], mdata.obs["patient"] = rng.normal(size=20).repeat(3), np.arange(20).repeat(3)
    options = {"max_features": 20, "n_draws": 20}
    leaky, grouped = (fit(mdata, subject=subject, options=options) for subject in (False, "patient"))
    assert grouped.diagnostics_["summary"].loc[0, "score"] < 0.15
    assert leaky.diagnostics_["summary"].loc[0, "score"] > 0.7
    assert (grouped.feature_tables_["a"]["frequency"] > 0).sum() <= 20


def test_covariates_are_not_shrunk_and_reach_predictions(simulate, new):
    mdata = simulate(100, 2)
    for obs in (mdata.obs, new.obs):
        obs["stage"] = np.resize(["I", "II", "III"], len(obs))
        obs["y"] += 3 * (obs["stage"] == "III")
    mdata.obs.loc[mdata.obs_names[0], "stage"] = None
    model = fit(mdata, covariates=["stage", "years"])
    effects = model.diagnostics_["covariates"].set_index("term")
    assert effects.loc["stage=III", "lower"] < 3 < effects.loc["stage=III", "upper"]
    assert effects.loc["years", "coefficient"] != 0
    assert ((model.predict(new)["prediction"] - new.obs["y"]) ** 2).mean() < 1.4
    del new.obs["stage"]
    with pytest.raises(ValueError, match="No sample column 'stage'"):
        model.predict(new)
    assert np.isfinite(model.transform(new)).all()


def test_cross_validation_asks_for_agreement_only_where_it_helps(build):
    rng, ids = np.random.default_rng(0), [f"P{number}" for number in range(100)]
    a, b = (pd.DataFrame(rng.normal(size=(100, 30)), ids).add_prefix("f") for _ in "ab")
    cause = rng.normal(size=100)
    apart, alike = build(a=a, b=b), build(a=a.add(0.4 * cause, axis=0), b=b.add(0.4 * cause, axis=0))
    apart.obs["y"] = a["f0"] - b["f0"] + 0.3 * rng.normal(size=100)
    alike.obs["y"] = cause + rng.normal(size=100)
    options = {"mode": "map", "rho": (0, 1), "prior_scales": (0.5, 1)}
    assert [fit(m, options=options).diagnostics_["summary"].loc[0, "rho"] for m in (apart, alike)] == [0, 1]


def test_the_published_sampler_draws_a_small_rho(simulate):
    published = {"rho": "sample", "prior_scales": (0.05, 1), "jitter": "selection", "by_omic": False}
    model = fit(simulate(60, 2), options=published)
    rho = model.diagnostics_["draws"]["rho"]
    assert rho.nunique() == 100
    assert 0 < rho.min() < rho.median() < 0.01
    assert model.diagnostics_["inclusion"]["theta"].nunique() == 1
    assert model.coefficients_["selected"][:2].all()


def test_the_map_fit_claims_no_credible_interval(simulate):
    mdata = simulate(60, 2)
    model = om.tl.bayescoop(mdata, "ER/PR", mode="map", progress=False)
    assert model.predict(mdata)[["lower", "upper"]].isna().all(axis=None)
    assert model.coefficients_["lower"].isna().all()
    assert len(om.pl.bayescoop_effects(mdata).axes) == 1


BAD = {
    "holds only '1'": {"outcome": "constant"},
    "holds only 'tumour'": {"outcome": "single"},
    "No sample column 'absent'": {"outcome": "absent"},
    "Only 2 of .* differ from the commonest": {"outcome": "rare"},
    "Only 2 of .* have an event": {"outcome": ("time", "rare")},
    "cannot be a covariate": {"covariates": "y"},
    "needs a count": {"exposure": "years"},
    "'eta' is missing or not positive": {"outcome": "lesions", "kind": "count", "exposure": "eta"},
    "'single' names only 1 subject": {"subject": "single"},
    "mode must be": {"options": {"mode": "MAP"}},
    "rho takes finite numbers": {"options": {"rho": [0, -1]}},
    "rho must be numbers or one of 'cv'": {"options": {"rho": "sample", "mode": "map"}},
    "spike <= slab": {"options": {"prior_scales": (1, 0.05)}},
}


@pytest.mark.parametrize("message", BAD)
def test_what_cannot_be_fitted_is_refused(simulate, message):
    mdata = simulate(30, 2)
    mdata.obs = mdata.obs.assign(constant=1, single="tumour", rare=np.arange(30) < 2)
    with pytest.raises(ValueError, match=message):
        fit(mdata, **BAD[message])


@pytest.mark.parametrize("kind", KINDS)
def test_results_survive_their_files_and_are_drawn(fits, new, kind, tmp_path):
    mdata, model = fits[kind]
    model.save(tmp_path / "model")
    assert_frame_equal(om.load(tmp_path / "model").predict(new), model.predict(new))
    write_h5mu(mdata, tmp_path / "fit.h5mu")
    back = mudata.read_h5mu(tmp_path / "fit.h5mu")
    effects, predictions = om.pl.bayescoop_effects(back, n_features=2), om.pl.bayescoop_predictions(back)
    assert {label.get_text() for label in effects.axes[0].get_yticklabels()} == {"f0", "f1"}
    drawn = predictions.axes[0].collections[1].get_offsets()[:, 1]
    assert_allclose(np.sort(drawn), np.sort(model.out_of_fold_["prediction"]))
    predictions.savefig(tmp_path / "plot.svg")
