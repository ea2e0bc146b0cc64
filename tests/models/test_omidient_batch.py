"""Batch effects that the fit removes by itself."""

import numpy as np
import pandas as pd
import pytest
import torch
from numpy.testing import assert_allclose
from sklearn.neighbors import KNeighborsClassifier

import omidient as om
from omidient.evaluation import cluster_scores
from omidient.models.omidient.batches import batch_effects


@pytest.fixture
def plated():
    """Three plates that shift every feature twice as much as the subtypes do."""
    mdata = om.datasets.simulate(n_samples=180, n_features={"mrna": 120, "meth": 80}, private_factors=())
    plates, rng = np.arange(180) % 3, np.random.default_rng(1)
    for adata in mdata.mod.values():
        adata.X += rng.normal(size=(3, adata.n_vars)).astype(np.float32)[plates]
    mdata.obs["plate"] = plates + 1
    return mdata


def explained(latent, labels):
    return (
        pd.DataFrame(latent).groupby(np.asarray(labels)).transform("mean").var().sum() / latent.var(0).sum()
    )


def test_every_latent_is_free_of_the_batch(plated):
    assert explained(om.Omidient(progress=False).fit(plated).transform(plated), plated.obs["plate"]) > 0.3
    om.tl.omidient(plated, batch="plate", progress=False)
    for key in ("X_omidient", "X_omidient_shared", "X_omidient_mrna"):
        assert explained(plated.obsm[key], plated.obs["plate"]) < 2 / 179
    assert cluster_scores(plated.obsm["X_omidient"], plated.obs["subtype"])["nmi"] > 0.95


def test_new_patients_of_a_known_batch_are_placed_alike(plated, tmp_path):
    old, new = plated[:120].copy(), plated[120:].copy()
    om.Omidient(batch="plate", progress=False).fit(old).save(tmp_path / "m")
    model = om.load(tmp_path / "m")
    latent = model.transform(new)
    assert explained(latent, new.obs["plate"]) < 0.08
    neighbours = KNeighborsClassifier().fit(model.transform(old), old.obs["subtype"])
    assert neighbours.score(latent, new.obs["subtype"]) > 0.95
    # One patient cannot tell their batch's shift, so it must come from the model.
    assert_allclose(model.transform(new[[1]]), latent[[1]], atol=1e-4)


def test_a_patient_of_an_unknown_batch_is_refused_but_can_be_imputed(plated):
    model = om.Omidient(batch="plate", progress=False).fit(plated[plated.obs["plate"] < 3])
    with pytest.raises(ValueError, match=r"not seen the batch '3' of 'plate'.*knows '1', '2'.*together"):
        model.transform(plated)
    del plated.obs["plate"]
    with pytest.raises(ValueError, match="removes the effect of 'plate'"):
        model.transform(plated)
    with pytest.warns(UserWarning, match="does not fit"):
        assert np.isfinite(model.impute(plated)["meth"].X).all()


@pytest.mark.parametrize(
    ("labels", "message"),
    [(["a"] * 180, "one batch"), (range(180), "180 batches for 180"), ([None, 1, 2] * 60, "unknown for")],
)
def test_a_column_that_is_no_batch_is_refused(plated, labels, message):
    plated.obs["plate"] = list(labels)
    with pytest.raises(ValueError, match=message):
        om.Omidient(batch="plate").fit(plated)


def test_a_batch_may_lack_an_omic_or_hold_one_patient(plated, build):
    mdata = build(mrna=plated["mrna"].to_df(), meth=plated["meth"].to_df()[plated.obs["plate"] > 1])
    mdata.obs["plate"] = plated.obs["plate"].where(np.arange(180) > 0, 9)
    om.tl.omidient(mdata, batch="plate", progress=False)
    assert cluster_scores(mdata.obsm["X_omidient"], plated.obs["subtype"][mdata.obs_names])["nmi"] > 0.9


def test_small_batches_keep_their_biology_and_lose_a_real_shift():
    generator = torch.Generator().manual_seed(0)
    batches, x = torch.eye(50).repeat(5, 1), torch.randn(250, 2, generator=generator)
    shifts = 5 * torch.randn(50, generator=generator)
    x[:, 1] += batches @ shifts
    centres = batch_effects(x, batches)
    # The plain means of five patients would have a standard deviation of 0.45.
    assert centres[:, 0].std() < 0.15
    assert (centres[:, 1] - shifts).std() < 0.6


def test_an_omic_without_a_batch_effect_is_not_given_one():
    # Most tumours have a flat copy number, so even a slight shift would sort them by batch.
    generator = torch.Generator().manual_seed(0)
    x = torch.randn(96, 30, generator=generator) * torch.where(torch.arange(96) % 5 == 0, 1, 0.01)[:, None]
    assert batch_effects(x, torch.eye(16).repeat(6, 1)).std(0).max() < 1e-6


def test_analyses_that_refit_keep_the_batch(plated):
    model = om.tl.omidient(plated, batch="plate", progress=False)
    assert om.tl.search(plated, model, n_groups=2, rate=0.01, decay=1)["score"].notna().all()
    assert om.tl.evaluate_imputation(plated, model, shares=0.3)["r2"].max() > 0.1
    assert len(om.tl.biomarkers(plated, model)) > 0
    plated.obs["plate"] = plated.obs["plate"].to_numpy()[::-1]
    with pytest.raises(ValueError, match=r"out of date.*plate"):
        om.pl.dimension_variance(plated)


def test_an_omic_that_only_tells_the_batches_apart_adds_nothing(plated):
    plated["meth"].X = np.eye(3, 80)[plated.obs["plate"] - 1]
    om.tl.omidient(plated, batch="plate", progress=False)
    assert plated.uns["omidient"]["variance_explained"].set_index("omic")["weight"]["meth"] < 0.01
    assert cluster_scores(plated.obsm["X_omidient"], plated.obs["subtype"])["nmi"] > 0.9
