import mudata
import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import omidient as om
from omidient.analyses.biomarkers import gradients as biomarkers


@pytest.fixture(scope="module")
def planted():
    mdata = om.datasets.simulate(informative_share=0.15, random_state=7)
    return mdata, om.tl.omidient(mdata, progress=False)


def share_planted(mdata, features):
    return pd.concat([omic.var["informative"] for omic in mdata.mod.values()])[features].mean()


@pytest.mark.parametrize("correlated", [True, False])
def test_the_best_biomarkers_are_planted(planted, correlated):
    mdata, model = planted
    table = om.tl.biomarkers(mdata, model, correlated=correlated)
    assert share_planted(mdata, table["feature"][:30]) >= 0.9
    assert table["score"].is_monotonic_decreasing
    assert table["score"].mean() == pytest.approx(0.05, abs=1e-3)
    by_omic = mdata.uns["omidient_biomarkers"]["omics"].set_index("omic")
    assert by_omic["n_top"].sum() == 30
    assert by_omic.loc["meth", "score"] == pytest.approx(table.query("omic == 'meth'")["score"].mean())


def test_a_method_without_an_encoder_has_biomarkers_too(planted):
    mdata = planted[0].copy()
    model = om.ILSM(n_components=4, n_starts=1, progress=False).fit(mdata)
    assert share_planted(mdata, om.tl.biomarkers(mdata, model)["feature"][:30]) >= 0.9
    assert "ilsm_biomarkers" in mdata.uns
    with pytest.raises(ValueError, match="needs an encoder"):
        om.tl.biomarkers(mdata, model, correlated=False)


def test_known_breast_cancer_markers_are_near_the_top():
    mdata = om.datasets.brca()
    mdata.obs = mdata.obs[[]]
    best = om.tl.biomarkers(mdata, om.Omidient(progress=False).fit(mdata))[:75]
    assert {"ESR1", "FOXA1", "GATA3"} <= set(best.query("omic == 'mrna'")["feature"])


@pytest.mark.parametrize("correlated", [True, False])
@pytest.mark.parametrize("recipe", ["default", "published"])
def test_gradients_agree_with_finite_differences(build, tables, recipe, correlated):
    mdata = build(**tables)
    model = om.Omidient(recipe=recipe, n_steps=10, progress=False).fit(mdata)
    cohort = model.schema_.match(mdata)
    gradients, to_features = biomarkers.neighbour_gradients(model, cohort, "joint", 2, correlated)
    scores = model.schema_.standardise(cohort)
    z, latent = np.hstack(scores), model.transform(mdata)
    steps = 0.02 * (np.corrcoef(z.T) if correlated else np.eye(z.shape[1])).astype(np.float32)
    edges = np.cumsum([omic.shape[1] for omic in scores])[:-1]
    for sample, rank in ((3, 0), (41, 1)):
        neighbour = latent[np.linalg.norm(latent - latent[sample], axis=1).argsort()[1 + rank]]
        up, down = (model._embed(np.hsplit(z[sample] + step, edges))["joint"] for step in (steps, -steps))
        expected = (np.linalg.norm(up - neighbour, axis=1) - np.linalg.norm(down - neighbour, axis=1)) / 0.04
        assert_allclose(
            gradients[80 * rank + sample] @ to_features, expected, atol=0.02 * abs(expected).max()
        )


def test_neither_order_nor_blocks_nor_dead_features_matter(build, untidy, monkeypatch, tmp_path):
    mdata = build(**untidy)
    model = om.tl.omidient(mdata, n_steps=20, progress=False)
    table = om.tl.biomarkers(mdata, model).set_index(["omic", "feature"])
    assert (table.loc["mrna"].loc[["flat", "never"]] == 0).all(axis=None)
    mdata.write(tmp_path / "fit.h5mu")
    assert len(mudata.read_h5mu(tmp_path / "fit.h5mu").uns["omidient_biomarkers"]["features"]) == len(table)

    monkeypatch.setattr("omidient.cohort.arrays.BLOCK_VALUES", 4_000)
    shuffled = build(**{name: omic.iloc[::-1, ::-1] for name, omic in reversed(untidy.items())})
    again = om.tl.biomarkers(shuffled, model).set_index(["omic", "feature"])
    assert_allclose(again.loc[table.index], table, atol=0.006)


def test_an_omics_own_latent_moves_with_that_omic_alone(planted, monkeypatch):
    mdata, model = planted
    monkeypatch.setattr(biomarkers, "MOST_SAMPLES", 100)
    table = om.tl.biomarkers(mdata, model, use_rep="X_omidient_meth", correlated=False)
    assert set(table.query("gradient > 0")["omic"]) == {"meth"}
    assert_allclose(table["score"] * 500, (table["score"] * 500).round())
    assert "omidient_meth_biomarkers" in mdata.uns


def test_what_cannot_give_biomarkers_is_refused(planted):
    mdata, model = planted
    with pytest.raises(ValueError, match="no latent of this model"):
        om.tl.biomarkers(mdata, model, use_rep="gradients")
    with pytest.raises(ValueError, match="no latent of this model"):
        om.tl.biomarkers(mdata, om.Omidient(n_steps=2, progress=False).fit(mdata[:60]))
    with pytest.raises(ValueError, match="needs more samples than the 4"):
        om.tl.biomarkers(mdata[:4].copy(), model)
    with pytest.raises(ValueError, match="top_share must be"):
        om.tl.biomarkers(mdata, model, top_share=5)
    with pytest.raises(TypeError, match="Expected a fitted model"):
        om.tl.biomarkers(mdata, "omidient")


def test_top_features_are_the_strongest_correlations(build, untidy):
    mdata = build(**untidy)
    mdata.obsm["X_own"] = np.column_stack([-untidy["mrna"]["mrna_7"][mdata.obs_names], np.ones(80)])
    table = om.tl.top_features(mdata, use_rep="X_own", n_features=3).set_index(["omic", "rank"])
    assert set(table["dimension"]) == {"own_1"}
    assert table.loc[("mrna", 1), ["feature", "correlation"]].tolist() == ["mrna_7", pytest.approx(-1)]
    expected = untidy["meth"].corrwith(-untidy["mrna"]["mrna_7"]).sort_values(key=abs, ascending=False)[:3]
    assert_allclose(
        table.loc["meth"].set_index("feature")["correlation"][expected.index], expected, atol=1e-5
    )


def test_top_features_of_a_group_are_planted(planted):
    mdata, _ = planted
    table = om.tl.top_features(mdata, use_rep="X_omidient_mrna", n_features=5)
    groups = table.query("kind == 'group'")
    assert set(table["omic"]) == {"mrna"}
    assert list(groups["dimension"].unique()) == ["mrna_g1", "mrna_g2", "mrna_g3", "mrna_g4"]
    assert share_planted(mdata, groups["feature"][:5]) == 1
