"""The paper's six models. `test_contract.py` holds the published recipe to what every method promises."""

import numpy as np
import pytest
import torch
from numpy.testing import assert_allclose, assert_array_equal
from scipy import integrate, special, stats

import omidient as om
from omidient.models.omidient.published import RECIPES, losses
from omidient.models.omidient.published.latents import GammaDirichlet, LaplaceDirichlet

PENALTIES = {
    "published": {"kl"},
    "mocss": {"orthogonality"},
    "lasso_ae": {"orthogonality", "lasso"},
    "vae": {"orthogonality", "kl"},
    "lap_dir_vae": {"orthogonality", "kl"},
    "gam_dir_vae": {"kl"},
}


@pytest.mark.parametrize("recipe", RECIPES)
def test_each_recipe_fits_untidy_data_and_survives_files(recipe, build, untidy, tmp_path):
    mdata = build(**untidy)
    model = om.tl.omidient(mdata, recipe=recipe, n_steps=6, progress=False)
    mdata.write(tmp_path / "fit.h5mu")
    fit = mdata.uns["omidient"]
    assert None not in fit["params"].values()
    assert set(fit["history"]) == {
        "step",
        "stage",
        "loss",
        "contrastive",
        "reconstruction",
        *PENALTIES[recipe],
    }
    assert fit["history"]["loss"][3:].sum() < fit["history"]["loss"][:3].sum()

    blocks = model.latents(mdata)
    assert_array_equal(blocks["joint"], np.hstack([blocks[name] for name in [*sorted(untidy), "shared"]]))
    n_groups = fit["dimensions"]["group"].max()
    assert n_groups == {"published": 4, "lap_dir_vae": 1, "gam_dir_vae": 1}.get(recipe, 0)
    if n_groups:
        assert_allclose(blocks["meth"].reshape(80, n_groups, -1).sum(axis=2), 1, rtol=1e-5)

    model.save(tmp_path / "m")
    loaded = om.load(tmp_path / "m")
    assert_array_equal(loaded.transform(mdata), blocks["joint"])
    filled, given = loaded.impute(mdata)["meth"].to_df(), untidy["meth"]
    assert_array_equal(filled.loc[given.index], given)
    assert ((filled >= given.min() - 1e-6) & (filled <= given.max() + 1e-6)).all(axis=None)


def test_the_default_length_is_a_hundred_epochs_and_finds_the_subtypes():
    mdata = om.datasets.simulate(
        n_samples=33, n_features={"mrna": 30, "meth": 20}, subtypes=2, shared_strength=2
    )
    om.tl.omidient(mdata, recipe="published", progress=False)
    # The second batch of each epoch holds one patient.
    assert len(mdata.uns["omidient"]["history"]) == 200
    shared, subtype = mdata.obsm["X_omidient_shared"], mdata.obs["subtype"].to_numpy()
    nearest = np.linalg.norm(shared[:, None] - shared, axis=2).argsort(axis=1)[:, 1]
    assert (subtype[nearest] == subtype).mean() > 0.85


def test_a_batch_may_lack_an_omic(build, tables):
    mdata = build(mrna=tables["mrna"], meth=tables["meth"].iloc[:5])
    model = om.Omidient(recipe="lasso_ae", n_steps=30, progress=False).fit(mdata)
    assert (model.diagnostics_["history"]["contrastive"] == 0).any()
    assert np.isfinite(model.transform(mdata)).all()


def test_the_contrastive_term_is_nt_xent():
    first, second = np.random.default_rng(0).normal(size=(2, 3, 8))
    rows = np.vstack([first - first.mean(), second - second.mean()])
    rows /= np.linalg.norm(rows, axis=1, keepdims=True)
    odds = np.exp(rows @ rows.T / 0.4)
    expected = np.mean([-np.log(odds[i, (i + 3) % 6] / (odds[i].sum() - odds[i, i])) for i in range(6)])
    assert_allclose(losses.contrastive(torch.tensor(first), torch.tensor(second)), expected)


def test_the_gamma_latent_has_the_kl_and_the_mean_of_its_definition():
    shapes = np.array([0.3, 0.5, 0.9])
    outputs = torch.tensor(special.logit(shapes)).reshape(1, 1, 3)
    _, terms = GammaDirichlet().draw(outputs, torch.Generator().manual_seed(0))
    kl = sum(
        stats.gamma(a).expect(lambda x, a=a: stats.gamma.logpdf(x, a) - stats.gamma.logpdf(x, 0.5))
        for a in shapes
    )
    assert_allclose(terms["kl"], kl, rtol=1e-4)
    means = [integrate.quad(lambda u, a=a: (u * a * special.gamma(a)) ** (1 / a), 0, 1)[0] for a in shapes]
    assert_allclose(GammaDirichlet().expected(outputs).flatten(), special.softmax(means), rtol=1e-6)


def test_the_laplace_prior_has_the_variance_of_its_approximation():
    size = 32
    variance = (1 - 2 / size) / 0.5 + size / 0.5 / size**2
    outputs = torch.cat([torch.zeros(1, 1, size), torch.full((1, 1, size), np.log(variance))], dim=2)
    assert_allclose(LaplaceDirichlet().draw(outputs, torch.Generator())[1]["kl"], 0, atol=1e-5)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"recipe": "paper"}, "Unknown recipe 'paper'.*'published'"),
        ({"rate": 0}, "rate must be a number above 0"),
        ({"decay": float("nan")}, "decay must be a number"),
        ({"recipe": "mocss", "n_shared": 8}, "n_shared=8 must equal"),
    ],
)
def test_bad_options_are_refused(build, tables, options, message):
    with pytest.raises(ValueError, match=message):
        om.Omidient(**options, progress=False).fit(build(**tables))
