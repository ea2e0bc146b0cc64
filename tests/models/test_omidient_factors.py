"""Loadings, variance explained and reproducibility, against what was planted."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import omidient as om

N = 300


@pytest.fixture(scope="module")
def planted(build):
    """A strong factor in two omics, a weaker one in `mrna` alone, and an omic of noise."""
    rng = np.random.default_rng(0)
    both, alone = rng.normal(size=(2, N, 1))
    omics = {name: rng.normal(size=(N, 120)) for name in ("mrna", "meth", "noise")}
    omics["mrna"][:, :40] += 2 * both
    omics["meth"][:, :60] -= both
    omics["mrna"][:, 40:70] += alone
    # In order of name, the features are not in the user's order.
    mdata = build(**{name: pd.DataFrame(x).rename(index=str, columns=str) for name, x in omics.items()})
    return mdata, om.tl.omidient(mdata, progress=False)


def test_loadings_are_correlations_with_the_dimensions(planted):
    mdata, _ = planted
    for adata in mdata.mod.values():
        loadings = adata.varm["omidient"]
        assert loadings.index.equals(adata.var_names)
        assert list(loadings)[:2] == ["joint_1", "joint_2"]
        expected = np.corrcoef(adata.X.T, mdata.obsm["X_omidient"].T)[:120, 120:]
        assert_allclose(loadings, expected, atol=0.05)
    # The sign follows the strongest features.
    assert (mdata["mrna"].varm["omidient"]["joint_1"][:40] > 0.7).all()


def test_variance_is_explained_only_where_it_was_planted(planted):
    r2 = planted[0].uns["omidient"]["dimension_variance"].set_index(["dimension", "omic"])["r2"]
    expected = {("joint_1", "mrna"): 0.8 / 3, ("joint_1", "meth"): 0.5 / 2, ("joint_2", "mrna"): 0.5 / 4}
    # A dimension follows its factor closely, but not in a straight line: long rows are shortened.
    assert (r2[list(expected)] / list(expected.values())).between(0.6, 1).all()
    assert r2.drop(list(expected)).max() < 0.02
    assert r2.xs("noise", level="omic").sum() < 0.02


def test_only_planted_dimensions_are_found_again(planted):
    found = planted[0].uns["omidient"]["reproducibility"]["reproducibility"]
    assert found[:2].min() > 0.8
    assert found[2:].max() < 0.4


def test_wide_noise_has_nothing_to_find_again():
    mdata = om.datasets.simulate(
        n_samples=80, n_features={"a": 2000, "b": 2000}, shared_strength=0, private_strength=0
    )
    om.tl.omidient(mdata, progress=False)
    assert mdata.uns["omidient"]["reproducibility"]["reproducibility"].max() < 0.35
    assert mdata.uns["omidient"]["dimension_variance"]["r2"].max() < 0.003


def test_the_plots_draw_the_tables(planted):
    mdata, _ = planted
    weights = om.pl.tables.omic_weights(mdata).set_index(["dimension", "omic"])["weight"]
    assert weights["joint_2", "mrna"] > 0.65
    assert_allclose(weights.groupby("dimension", observed=True).sum(), 1, rtol=1e-5)
    uns = mdata.uns["omidient"]
    assert_allclose(
        om.pl.dimension_variance(mdata).axes[0].images[0].get_array().T.ravel(),
        uns["dimension_variance"]["r2"],
    )
    bars = om.pl.reproducibility(mdata).axes[0].patches
    assert_allclose([bar.get_height() for bar in bars], uns["reproducibility"]["reproducibility"])
    top = om.pl.tables.loadings(mdata, dimensions="joint_2", omics="mrna", n_features=30)
    assert set(top["feature"]) == set(mdata["mrna"].var_names[40:70])


def test_the_report_says_what_each_omic_contributed(planted, tmp_path):
    om.write_report(planted[0], tmp_path / "report.html")
    page = (tmp_path / "report.html").read_text()
    for omic, weight in planted[0].uns["omidient"]["variance_explained"][["omic", "weight"]].to_numpy():
        assert f"<td>{omic}</td><td>{weight:.0%}</td>" in page
    assert "not drawn" not in page


def test_a_cohort_too_small_to_halve_says_so():
    mdata = om.datasets.simulate(n_samples=12, n_features={"a": 30, "b": 20})
    om.tl.omidient(mdata, progress=False)
    assert mdata.uns["omidient"]["reproducibility"]["reproducibility"].isna().all()
    with pytest.raises(ValueError, match="too few samples"):
        om.pl.reproducibility(mdata)
