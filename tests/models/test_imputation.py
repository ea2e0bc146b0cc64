import numpy as np
import pandas as pd
import pytest
import torch
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.linear_model import RidgeCV

import omidient as om
from omidient.models.components import leading_components
from omidient.models.imputation import axes, imputer
from omidient.models.imputation.gaps import GapFiller


def fit(mdata):
    return om.Omidient(n_steps=2, progress=False).fit(mdata)


def r2(guess, truth, training):
    z = (np.asarray(truth) - training.mean().to_numpy()) / training.std().to_numpy()
    error = (np.asarray(guess) - np.asarray(truth)) / training.std().to_numpy()
    return 1 - np.nansum(error**2) / np.nansum(z**2)


@pytest.fixture(scope="module")
def omics():
    mdata = om.datasets.simulate(n_samples=400, n_features={"mrna": 150, "meth": 100}, random_state=2)
    return mdata["mrna"].to_df(), mdata["meth"].to_df()


def test_every_omic_is_filled_in_input_units_and_observed_values_stay(build, untidy, tmp_path):
    mdata = build(**untidy)
    mdata.obs["age"] = np.arange(80)
    model = fit(mdata)
    model.save(tmp_path / "m")
    filled = om.load(tmp_path / "m").impute(mdata)
    filled.write(tmp_path / "filled.h5mu")
    assert_array_equal(filled.obs["age"], mdata.obs["age"])
    for name, table in untidy.items():
        given, result = table.reindex(mdata.obs_names), filled[name].to_df()
        pd.testing.assert_frame_equal(result.where(given.notna()), given, check_exact=True, check_dtype=False)
        assert_array_equal(filled[name].layers["imputed"], given.isna())
        assert_array_equal(result, model.impute(mdata)[name].X)
        assert np.isfinite(result).all(axis=None)
    assert (filled["mrna"].to_df()["flat"] == 2.5).all()
    for name in ("meth", "mutation"):
        assert 0 <= filled[name].X.min() <= filled[name].X.max() <= 1
    assert filled["mirna"].X[filled["mirna"].layers["imputed"]].mean() > 20


def test_one_sample_is_filled_as_in_a_batch(build, untidy):
    mdata = build(**untidy)
    model = fit(mdata)
    alone, batch = model.impute(mdata[:1]), model.impute(mdata)
    for name in untidy:
        assert_allclose(alone[name].X, batch[name].X[:1], rtol=1e-3, atol=1e-3)


def test_a_hidden_omic_is_recovered_about_as_well_as_by_ridge_and_as_the_diagnostic_says(build, omics):
    mrna, meth = omics
    model = fit(build(mrna=mrna[:300], meth=meth[:300]))
    ours = r2(model.impute(build(mrna=mrna[300:]))["meth"].X, meth[300:], meth[:300])
    ridge = RidgeCV(np.logspace(0, 5, 20)).fit(mrna[:300], meth[:300]).predict(mrna[300:])
    assert ours + 0.01 >= r2(ridge, meth[300:], meth[:300]) > 0.05
    promised = model.diagnostics_["imputation"].set_index("omic")["r2_omic_hidden"]["meth"]
    assert promised == pytest.approx(ours, abs=0.04)


def test_training_patients_who_lack_the_omic_do_not_dilute_it(build, omics):
    mrna, meth = omics
    new = build(mrna=mrna[300:])
    paired = fit(build(mrna=mrna[:120], meth=meth[:120])).impute(new)["meth"].X
    patchy = fit(build(mrna=mrna[:300], meth=meth[:120])).impute(new)["meth"].X
    assert r2(patchy, meth[300:], meth[:120]) == pytest.approx(r2(paired, meth[300:], meth[:120]), abs=0.01)


def test_gaps_in_training_patients_are_filled_as_well_as_in_new_ones(build, omics):
    mrna, meth = omics
    hidden = np.random.default_rng(0).random(mrna.shape) < 0.3
    mdata = build(mrna=mrna.mask(hidden), meth=meth)
    filled = fit(mdata[:300]).impute(mdata)["mrna"].X
    old, new = (r2(filled[rows], mrna.where(hidden)[rows], mrna) for rows in (slice(300), slice(300, 400)))
    assert new > 0.25
    assert old == pytest.approx(new, abs=0.03)


def test_a_direct_tie_between_two_features_is_used(build, omics):
    mrna, meth = omics
    rng = np.random.default_rng(0)
    cause = rng.normal(size=400)
    mrna, meth = mrna.assign(gene=cause + 0.3 * rng.normal(size=400)), meth.assign(promoter=-cause)
    filled = fit(build(mrna=mrna[:300], meth=meth[:300])).impute(build(meth=meth[300:]))["mrna"]
    assert r2(filled[:, ["gene"]].X, mrna[["gene"]][300:], mrna[["gene"]][:300]) > 0.8
    assert filled.var["r2_omic_hidden"].idxmax() == "gene"


def test_a_covariance_cut_short_still_imputes(build, omics, monkeypatch):
    mrna, meth = omics
    training, new = build(mrna=mrna[:300], meth=meth[:300]), build(mrna=mrna[300:])
    whole = r2(fit(training).impute(new)["meth"].X, meth[300:], meth[:300])
    monkeypatch.setattr(axes, "MAX_RANK", 60)
    monkeypatch.setattr(axes, "MIN_RANK", 30)
    assert r2(fit(training).impute(new)["meth"].X, meth[300:], meth[:300]) > whole - 0.03


def test_gap_filling_is_the_gaussian_conditional_mean():
    generator = torch.Generator().manual_seed(0)
    filler = GapFiller(torch.randn(30, 50, generator=generator), 30)
    covariance = (filler.factors.T @ filler.factors + torch.eye(50)) * torch.outer(*[filler.noise_sd] * 2)
    row = torch.randn(50, generator=generator)
    expected = covariance[:20, 20:] @ torch.linalg.solve(covariance[20:, 20:], row[20:])
    row[:20] = torch.nan
    assert_allclose((filler.weights(row[None]) @ filler.rows)[0, :20], expected, atol=1e-3)


@pytest.mark.parametrize("shape", [(30, 200), (200, 30), (150, 400), (400, 150)])
def test_leading_components_are_the_singular_vectors(shape):
    rng = np.random.default_rng(0)
    matrix = rng.normal(size=(shape[0], 3)) * [9, 5, 3] @ rng.normal(size=(3, shape[1])) + rng.normal(
        size=shape
    )
    found = leading_components(torch.tensor(matrix).float(), 3).numpy()
    assert_allclose(np.abs(found.T @ np.linalg.svd(matrix)[0][:, :3]), np.eye(3), atol=1e-3)


def test_a_model_of_a_layer_reads_its_own_result(build, tables):
    mdata = build(**tables)
    mdata["meth"].layers["clean"] = 2 * mdata["meth"].X
    model = om.Omidient(n_steps=2, layer={"meth": "clean"}, progress=False).fit(mdata)
    assert_array_equal(model.transform(model.impute(mdata)), model.transform(mdata))


def test_among_many_omics_the_held_out_score_finds_each_ones_partner(build, omics):
    rng, (mrna, meth) = np.random.default_rng(0), omics
    noise = {
        f"noise{i}": meth.iloc[:, :20] * 0 + rng.normal(size=(400, 20)) for i in range(imputer.MANY_OMICS)
    }
    few, many = (
        fit(build(mrna=mrna, meth=meth, **more))
        .diagnostics_["imputation"]
        .set_index("omic")["r2_omic_hidden"]
        for more in ({}, noise)
    )
    assert few.min() > 0.05
    assert_allclose(many[few.index], few, atol=0.02)
