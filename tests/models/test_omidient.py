import muon as mu
import numpy as np
import pytest
import scanpy as sc
import torch
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.cluster import KMeans
from sklearn.metrics import normalized_mutual_info_score as nmi
from sklearn.neighbors import KNeighborsClassifier

import omidient as om
from omidient.models.omidient.groups import GroupNetwork
from omidient.models.omidient.traits import find_traits


@pytest.fixture(scope="module")
def fitted():
    mdata = om.datasets.simulate(n_samples=300, n_features={"mrna": 300, "meth": 200}, random_state=7)
    return mdata, om.tl.omidient(mdata, progress=False)


def clusters(latent, k):
    return KMeans(k, n_init=10, random_state=0).fit_predict(latent)


def test_joint_and_shared_latents_hold_the_subtypes(fitted):
    mdata, _ = fitted
    for key in ("X_omidient", "X_omidient_shared"):
        assert nmi(mdata.obs["subtype"], clusters(mdata.obsm[key], 4)) > 0.95


@pytest.mark.parametrize("omic", ["mrna", "meth"])
def test_each_private_factor_gets_a_group_of_its_own(fitted, omic):
    mdata, _ = fitted
    groups = np.split(mdata.obsm[f"X_omidient_{omic}"], mdata.uns["omidient"]["params"]["n_groups"], axis=1)
    assert_allclose([group.sum(axis=1) for group in groups], 1, atol=1e-5)
    for factor in (1, 2):
        scores = sorted(nmi(mdata.obs[f"{omic}_private_{factor}"], group.argmax(1)) for group in groups)
        assert scores[-1] > 0.95
        assert scores[-2] < 0.2
    table = mdata.uns["omidient"]["groups"].query("omic == @omic")
    assert table["n_classes"].tolist() == [3, 3, 0, 0]
    assert table["unused"].tolist() == [False, False, True, True]


def test_variance_explained_matches_what_was_planted(fitted):
    mdata, _ = fitted
    # For each feature: subtypes 0.25 * 3/4, two gradients 0.125, two factors 0.25 * 2/3 each, noise 1.
    total = 0.1875 + 0.125 + 1 / 3 + 1
    uns = mdata.uns["omidient"]
    assert_allclose(uns["variance_explained"]["shared"], 0.3125 / total, atol=0.04)
    assert_allclose(uns["groups"].query("n_classes > 0")["variance_explained"], 1 / 6 / total, atol=0.03)


def test_history_falls_in_the_shared_stage(fitted):
    history = fitted[0].uns["omidient"]["history"]
    assert history["step"].tolist() == list(range(1, 21))
    loss = history.query("stage == 'shared'")["loss"]
    assert loss.iloc[-1] < loss.iloc[5] < loss.iloc[0]


def test_new_patients_with_one_omic_land_among_their_subtype(fitted, build):
    mdata, _ = fitted
    model = om.Omidient(progress=False).fit(mdata[:200])
    neighbours = KNeighborsClassifier().fit(model.transform(mdata[:200]), mdata.obs["subtype"][:200])
    new = build(meth=mdata["meth"].to_df()[200:])
    assert neighbours.score(model.transform(new), mdata.obs["subtype"][200:]) > 0.95
    assert_array_equal(model.latents(new)["mrna"], 1 / 8)


def test_a_noise_omic_gets_no_weight_and_no_trust():
    strength = {"mrna": 0.4, "meth": 0.4, "noise": 0}
    mdata = om.datasets.simulate(
        n_samples=200, n_features=dict.fromkeys(strength, 150), shared_strength=strength, private_strength=0
    )
    om.tl.omidient(mdata, progress=False)
    uns = mdata.uns["omidient"]
    assert uns["variance_explained"].set_index("omic")["weight"]["noise"] < 0.01
    assert uns["groups"].query("omic == 'noise'")["unused"].all()
    assert uns["imputation"].set_index("omic")["r2_omic_hidden"]["noise"] < 0.01
    assert nmi(mdata.obs["subtype"], clusters(mdata.obsm["X_omidient"], 4)) > 0.9


def test_patients_cluster_by_subtype_and_not_by_the_omics_that_they_have(build):
    mdata = om.datasets.simulate(n_samples=240, random_state=3)
    omics = {name: adata.to_df() for name, adata in mdata.mod.items()}
    patchy = build(mrna=omics["mrna"][80:], meth=omics["meth"][:160], mirna=omics["mirna"][40:200])
    latent = om.Omidient(progress=False).fit(patchy).transform(patchy)
    assert nmi(mdata.obs["subtype"][patchy.obs_names], clusters(latent, 4)) > 0.9


@pytest.mark.parametrize(
    ("sizes", "in_a_row"), [([2, 2], False), ([3, 3], True), ([2, 3, 4], False), ([7], False), ([], False)]
)
def test_traits_are_found_whole_and_apart(sizes, in_a_row):
    rng = np.random.default_rng(0)
    residuals = rng.normal(size=(400, 40)) + rng.normal(size=(400, 1)) * rng.normal(size=40)
    truths = [rng.integers(size, size=400) for size in sizes]
    for size, truth in zip(sizes, truths, strict=True):
        effects = np.arange(size)[:, None] * rng.normal(size=40) if in_a_row else rng.normal(size=(size, 40))
        residuals += 1.5 * effects[truth]
    traits = find_traits(torch.tensor(residuals).float(), 4, 8)
    assert sorted(trait.shape[1] for trait in traits) == sizes
    assert all(max(nmi(truth, trait.argmax(1)) for trait in traits) > 0.95 for truth in truths)


def test_heavy_tails_are_no_trait():
    residuals = torch.tensor(np.random.default_rng(0).exponential(size=(500, 10))).float()
    assert find_traits(residuals, 4, 8) == []


def test_the_closed_form_error_is_the_mean_over_posterior_draws(fitted):
    network = fitted[1]._state.network.groups
    generator = torch.Generator().manual_seed(0)
    x, residuals = torch.randn(2, 5, 64, generator=generator), torch.zeros(2, 5, 64)
    closed = GroupNetwork._losses(network, x, residuals, torch.ones(2, 5))["reconstruction"]
    torch.manual_seed(0)
    draws = network.posterior(x).sample((4000,))
    decoded = (
        torch.einsum("svngk,vgkc->svnc", draws, network.effects) + network.decoder_bias * network.residual_sd
    )
    assert_allclose(closed, (decoded / network.unit).square().sum(3).mean() / 2, rtol=0.005)


@pytest.mark.parametrize(("n_samples", "n_features"), [(5, 1), (6, 300), (65, 2)])
def test_the_smallest_cohorts_give_finite_results(n_samples, n_features):
    mdata = om.datasets.simulate(n_samples=n_samples, n_features={"a": n_features, "b": 3})
    model = om.Omidient(n_steps=20, n_shared=2, n_groups=1, group_size=2, progress=False).fit(mdata)
    assert all(np.isfinite(latent).all() for latent in model.latents(mdata).values())


def test_an_omic_that_most_batches_lack_trains(build, tables):
    mdata = build(mrna=tables["mrna"], meth=tables["meth"], rare=tables["mirna"][:5])
    model = om.Omidient(n_steps=50, progress=False).fit(mdata)
    assert np.isfinite(model.transform(mdata)).all()
    assert np.isfinite(model.impute(mdata)["rare"].X).all()


def test_a_loss_that_turns_nan_leaves_no_model(build, tables):
    model = om.Omidient(rate=1e30, n_steps=20, progress=False)
    with pytest.raises(ValueError, match="NaN"):
        model.fit(build(**tables))
    assert "not fitted" in repr(model)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"n_groups": 0}, "n_groups must be a whole number of at least 1, not 0"),
        ({"random_state": None}, "random_state must be a whole number"),
        ({"device": "abacus"}, "cannot use the device 'abacus'"),
        ({"key_added": "a/b"}, "without '/'"),
    ],
)
def test_bad_options_are_named(build, tables, options, message):
    with pytest.raises(ValueError, match=message):
        om.tl.omidient(build(**tables), **options)


def test_an_omic_cannot_take_the_name_of_a_latent(build, tables):
    with pytest.raises(ValueError, match="named 'shared'"):
        om.tl.omidient(build(mrna=tables["mrna"], shared=tables["meth"]))


def test_progress_is_a_callback_that_moves_in_every_stage(build, tables, capsys):
    heard = []
    om.Omidient(n_steps=10, progress=lambda *state: heard.append(state)).fit(build(**tables))
    shares = np.array([0] + [done / total for done, total in heard])
    assert shares[-1] == 1
    assert 0 < np.diff(shares).min() < np.diff(shares).max() < 0.5
    assert capsys.readouterr().err == ""


def test_a_rehearsal_finds_the_same_latent_without_measuring_itself(build, tables):
    mdata = build(**tables)
    whole, quick = (model.fit(mdata) for model in (om.Omidient(), om.Omidient().rehearsal()))
    assert np.array_equal(whole.transform(mdata), quick.transform(mdata))
    assert whole.diagnostics_["imputation"]["n_held_out"].all()
    assert not quick.diagnostics_["imputation"]["n_held_out"].any()


def test_a_bar_is_drawn_on_a_terminal_and_not_in_a_log(build, tables, capsys, monkeypatch):
    om.Omidient(n_steps=10).fit(build(**tables))
    assert capsys.readouterr().err == ""
    monkeypatch.setattr("sys.stderr.isatty", lambda: True)
    om.Omidient(n_steps=10).fit(build(**tables))
    assert "OMIDIENT" in capsys.readouterr().err


@pytest.mark.parametrize("device", ["cpu:0", *(["cuda"] if torch.cuda.is_available() else [])])
def test_every_device_at_hand_finds_the_same_latent(fitted, device):
    mdata, _ = fitted
    latent = om.Omidient(device=device, progress=False).fit(mdata).transform(mdata)
    assert_allclose(latent @ latent.T, mdata.obsm["X_omidient"] @ mdata.obsm["X_omidient"].T, atol=0.05)


@pytest.mark.filterwarnings("ignore::ImportWarning", "ignore:n_jobs")
def test_scanpy_and_muon_draw_the_latent(fitted, tmp_path):
    mdata = fitted[0].copy()
    sc.pp.neighbors(mdata, use_rep="X_omidient")
    sc.tl.umap(mdata)
    assert nmi(mdata.obs["subtype"], clusters(mdata.obsm.pop("X_umap"), 4)) > 0.9
    om.pp.neighbors(mdata)
    mdata.write(tmp_path / "graph.h5mu")
    mdata = mu.read_h5mu(tmp_path / "graph.h5mu")
    mu.tl.umap(mdata)
    assert nmi(mdata.obs["subtype"], clusters(mdata.obsm["X_umap"], 4)) > 0.9


def stray(table):
    # No code for a missing value, so it must be fenced in.
    table.iloc[3, 4] = -9876.5
    return table


def intensities_with_a_negative(table):
    table = np.exp(1.5 * table + 4)
    table.iloc[3, 4] = -0.5
    return table


def loud_feature(table):
    return table.assign(loud=np.random.default_rng(0).normal(0, 300, len(table)))


@pytest.mark.parametrize("spoil", [stray, intensities_with_a_negative, loud_feature])
def test_one_odd_value_or_feature_does_not_ruin_a_fit(build, spoil):
    mdata = om.datasets.simulate(n_samples=120, n_features={"a": 100, "b": 80})
    spoilt = build(a=spoil(mdata["a"].to_df().copy()), b=mdata["b"].to_df())
    om.tl.omidient(spoilt, progress=False)
    assert nmi(mdata.obs["subtype"], clusters(spoilt.obsm["X_omidient"], 4)) > 0.9
    assert spoilt.uns["omidient"]["variance_explained"]["weight"].min() > 0.2


def test_a_refit_drops_corrected_copies_of_the_latents_that_it_replaces(build, tables):
    mdata = build(**tables)
    mdata.obs["plate"] = ["p", "q"] * 40
    model = om.tl.omidient(mdata, n_steps=10, progress=False)
    om.pp.remove_batch_effect(mdata, "plate", use_rep="X_omidient")
    model.annotate(mdata)
    assert "X_omidient_corrected" in mdata.obsm
    om.tl.omidient(mdata, n_steps=10, progress=False, n_shared=8)
    assert "X_omidient_corrected" not in {*mdata.obsm, *mdata.uns}


def test_an_entry_of_the_users_is_not_overwritten(build, tables):
    mdata = build(**tables)
    mdata.uns["notes"] = "mine"
    with pytest.raises(ValueError, match="holds something else"):
        om.tl.omidient(mdata, key_added="notes")
