"""The 95% intervals of imputed values, on patients that the model has not seen."""

import numpy as np
import pytest
from numpy.testing import assert_array_equal

import omidient as om

TRAINING = 150


@pytest.fixture(scope="module")
def omics():
    """An omic on each scale; the counts differ in depth."""
    widths = {"mrna": 120, "meth": 60, "mirna": 60, "protein": 40}
    mdata, rng = (
        om.datasets.simulate(n_samples=350, n_features=widths, random_state=3),
        np.random.default_rng(0),
    )
    mrna, meth, mirna, protein = (mdata[name].to_df() for name in widths)
    return {
        "mrna": mrna,
        "meth": 1 / (1 + np.exp(-meth)),
        "mirna": (np.exp(4 + 1.5 * mirna) * rng.lognormal(0, 1, (350, 1))).round(),
        "protein": np.exp(2 + 1.5 * protein),
    }


@pytest.fixture(scope="module")
def model(build, omics):
    return om.Omidient(n_steps=2, progress=False).fit(build(**{k: t[:TRAINING] for k, t in omics.items()}))


def coverage(filled, truth):
    inside = (filled.layers["lower"] <= truth) & (truth <= filled.layers["upper"])
    return inside.to_numpy()[filled.layers["imputed"]].mean()


@pytest.mark.parametrize("given", [["mrna"], ["protein"], ["meth", "mirna", "protein"]])
def test_an_absent_omic_is_covered_whichever_others_there_are(model, build, omics, given):
    assert set(model.schema_.table()["scale"]) == {"linear", "proportion", "counts", "log"}
    filled = model.impute(build(**{name: omics[name][TRAINING:] for name in given}))
    for name in omics.keys() - given:
        assert 0.92 <= coverage(filled[name], omics[name][TRAINING:]) <= 0.98


@pytest.mark.parametrize("share", [0.05, 0.3, 0.8])
def test_scattered_gaps_are_covered(model, build, omics, share):
    rng, new = np.random.default_rng(0), {name: table[TRAINING:] for name, table in omics.items()}
    filled = model.impute(build(**{k: t.mask(rng.random(t.shape) < share) for k, t in new.items()}))
    for name, adata in filled.mod.items():
        assert 0.92 <= coverage(adata, new[name]) <= 0.98
        lower, upper, seen = adata.layers["lower"], adata.layers["upper"], ~adata.layers["imputed"]
        assert ((lower <= adata.X) & (upper >= adata.X)).all()
        assert_array_equal(lower[seen], upper[seen])
    assert 0 <= filled["meth"].layers["lower"].min() <= filled["meth"].layers["upper"].max() <= 1


def test_an_interval_is_narrow_where_more_is_known(build, omics):
    mrna = omics["mrna"].assign(echo=omics["protein"].iloc[:, 0] ** 0.01, never=np.nan)
    model = om.Omidient(n_steps=2, progress=False).fit(build(mrna=mrna[:300], protein=omics["protein"][:300]))
    filled = model.impute(build(protein=omics["protein"][300:]))["mrna"]
    widths = (filled.to_df("upper") - filled.to_df("lower")).mean() / mrna.std()
    assert widths["echo"] < 0.7 * widths.median()
    assert np.isnan(filled.to_df("lower")["never"]).all()


def test_a_call_has_the_interval_of_its_two_values(build, omics):
    calls = (omics["mrna"].iloc[:, :40] > np.linspace(0, 2.5, 40)).astype(float)
    model = om.Omidient(n_steps=2, progress=False).fit(build(calls=calls[:200], meth=omics["meth"][:200]))
    filled = model.impute(build(meth=omics["meth"][200:]))["calls"]
    assert set(np.unique(filled.layers["upper"])) == {0, 1}
    assert coverage(filled, calls[200:]) >= 0.95


@pytest.mark.parametrize(("recipe", "n_samples"), [("published", 40), ("default", 8)])
def test_what_cannot_be_calibrated_is_nan(build, omics, recipe, n_samples):
    training = build(mrna=omics["mrna"][:n_samples], meth=omics["meth"][:n_samples])
    model = om.Omidient(recipe=recipe, n_steps=2, progress=False).fit(training)
    filled = model.impute(build(mrna=omics["mrna"][-5:]))["meth"]
    assert np.isfinite(filled.X).all()
    assert np.isnan([filled.layers["lower"], filled.layers["upper"]]).all()
