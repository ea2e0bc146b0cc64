"""The invariants of every method. A new method joins METHODS."""

import copy
import pickle

import mudata
import numpy as np
import pandas as pd
import pytest
import torch
from numpy.testing import assert_allclose, assert_array_equal
from safetensors import safe_open
from safetensors.numpy import load_file, save_file
from scipy import sparse
from sklearn.base import clone

import omidient as om
from omidient.io.model_file import read_model_file, write_model_file
from omidient.models.state import from_tree, to_tree


def bayescoop(**options):
    """A supervised method, held to the same calls: it predicts one of the genes."""
    model = om.BayesCOOP(rho=0.1, prior_scales=(0.1, 1), n_draws=10, n_folds=2, progress=False, **options)

    def fit(mdata):
        mdata.obs["y"] = mdata["mrna"].to_df()["mrna_1"]
        return om.BayesCOOP.fit(model, mdata, "y")

    model.fit = fit
    return model


METHODS = {
    "bayescoop": bayescoop,
    "omidient": lambda **options: om.Omidient(n_steps=30, progress=False, **options),
    "published": lambda **options: om.Omidient(recipe="published", n_steps=3, progress=False, **options),
    "ism": lambda **options: om.ISM(n_components=5, n_embedding=4, n_starts=2, progress=False, **options),
    "ilsm": lambda **options: om.ILSM(n_components=4, n_starts=2, progress=False, **options),
    "deepview": lambda **options: om.DeepViewLearn(n_features=12, n_steps=5, progress=False, **options),
}


@pytest.fixture(params=METHODS.values(), ids=METHODS)
def make(request):
    return request.param


@pytest.fixture
def mdata(build, untidy):
    return build(**untidy)


@pytest.fixture
def model(make, mdata):
    return make().fit(mdata)


def by_name(model, mdata):
    latents = np.hstack(list(model.latents(mdata).values()))
    return pd.DataFrame(latents, index=mdata.obs_names).sort_index()


REORDERINGS = {
    "rows": lambda tables: {n: t.sample(frac=1, random_state=len(n)) for n, t in tables.items()},
    "features": lambda tables: {n: t.sample(frac=1, axis=1, random_state=1) for n, t in tables.items()},
    "omics": lambda tables: dict(reversed(tables.items())),
    "absent rows as NaN": lambda tables: {n: t.reindex(tables["mrna"].index) for n, t in tables.items()},
}


@pytest.mark.parametrize("reorder", REORDERINGS.values(), ids=REORDERINGS)
def test_order_changes_neither_fit_nor_transform(make, model, mdata, build, untidy, reorder):
    other = build(**reorder(untidy))
    assert_array_equal(by_name(make().fit(other), mdata), by_name(model, mdata))
    assert_allclose(by_name(model, other), by_name(model, mdata), atol=1e-4)


def test_one_sample_gets_its_row_of_the_batch(model, mdata):
    batch = model.transform(mdata)
    for row in (0, 7, 40, 79):
        assert_allclose(model.transform(mdata[mdata.obs_names[[row]]]), batch[[row]], atol=1e-4)


def test_a_seed_repeats_and_another_differs_unless_none_is_needed(make, model, mdata):
    assert_array_equal(make().fit(mdata).transform(mdata), model.transform(mdata))
    seedless = getattr(model, "recipe", None) == "default"
    assert np.allclose(make(random_state=1).fit(mdata).transform(mdata), model.transform(mdata)) == seedless


def test_global_state_is_neither_read_nor_changed(make, model, mdata):
    torch.manual_seed(5)
    before = torch.get_rng_state(), torch.get_num_threads()
    with torch.no_grad():
        assert_array_equal(make().fit(mdata).transform(mdata), model.transform(mdata))
    assert torch.equal(before[0], torch.get_rng_state())
    assert before[1] == torch.get_num_threads()


def test_input_is_left_untouched(make, mdata):
    before = copy.deepcopy({name: adata.to_df() for name, adata in mdata.mod.items()})
    slots = list(mdata.obsm), list(mdata.uns), list(mdata.obs_names)
    make().fit(mdata).transform(mdata)
    for name, table in before.items():
        pd.testing.assert_frame_equal(mdata[name].to_df(), table)
    assert slots == (list(mdata.obsm), list(mdata.uns), list(mdata.obs_names))


def test_sparse_input_and_layers_give_the_same_result(make, model, mdata):
    expected = model.transform(mdata)
    mdata["mirna"].layers["counts"] = sparse.csr_matrix(mdata["mirna"].X.astype(int))
    mdata["mirna"].X = -mdata["mirna"].X
    mdata["mutation"].X = sparse.csc_matrix(mdata["mutation"].X)
    assert_array_equal(make(layer={"mirna": "counts"}).fit(mdata).transform(mdata), expected)


def test_any_subset_of_omics_places_a_patient(model, build, untidy):
    for name, table in untidy.items():
        latent = model.transform(build(**{name: table}))
        assert len(latent) == len(table)
        assert np.isfinite(latent).all()


def test_absent_features_count_as_missing_and_extra_ones_are_ignored(model, build, untidy):
    mrna = untidy["mrna"]
    with pytest.warns(UserWarning, match="'mrna' lacks 10 of 62 training features"):
        cut = model.transform(build(mrna=mrna.iloc[:, 10:].assign(new=1.0)))
    mrna.iloc[:, :10] = np.nan
    assert_array_equal(cut, model.transform(build(mrna=mrna)))


def test_annotations_equal_transform_and_survive_a_file(model, build, untidy, tmp_path):
    mdata = build(**untidy | {"mrna": untidy["mrna"].assign(unseen=1.0)})
    model.annotate(mdata)
    mdata.write(tmp_path / "fit.h5mu")
    back = mudata.read_h5mu(tmp_path / "fit.h5mu")
    assert_array_equal(back.obsm[f"X_{model.key}"], model.transform(mdata))
    stored = back.uns[model.key]
    np.testing.assert_equal(stored["params"], mdata.uns[model.key]["params"])
    for key, columns in stored["dimensions"].groupby("key", observed=True):
        assert back.obsm[key].shape == (80, len(columns))
    for name, table in model.diagnostics_.items():
        assert stored[name].to_dict("list") == table.to_dict("list")


def test_a_refit_leaves_no_latent_of_the_earlier_fit(make, model, mdata):
    model.annotate(mdata)
    make(omics=["mrna", "meth"]).fit(mdata).annotate(mdata)
    ours = {key for key in mdata.obsm if key.startswith("X_")}
    assert ours == set(mdata.uns[model.key]["dimensions"]["key"])


def test_results_are_not_lost_in_a_view(model, mdata):
    with pytest.raises(ValueError, match=r"view.*\.copy\(\)"):
        model.annotate(mdata[:20])


def test_a_fit_that_turns_nan_leaves_no_model(make, model, mdata):
    def spoilt(tree):
        if isinstance(tree, dict):
            return {key: spoilt(part) for key, part in tree.items()}
        if isinstance(tree, list):
            return [spoilt(part) for part in tree]
        return (
            tree * np.nan
            if isinstance(tree, np.ndarray) and tree.dtype.kind == "f" and tree.ndim > 1
            else tree
        )

    state, fresh = from_tree(type(model._state), spoilt(to_tree(model._state))), make()
    with pytest.raises(ValueError, match="NaN"):
        fresh._fit(mdata, lambda *_: state, samples=mdata.obs_names[10:70])
    assert "not fitted" in repr(fresh)


def test_it_clones_and_a_later_option_leaves_its_fit_alone(model, mdata):
    options, latent = model.get_params(), model.transform(mdata)
    assert clone(model).get_params() == options
    assert "not fitted" in repr(clone(model))
    for name in options:
        model.set_params(**{name: "nonsense"})
    assert_array_equal(model.transform(mdata), latent)


def test_an_unfitted_model_says_so(make, mdata, tmp_path):
    for use in (lambda m: m.transform(mdata), lambda m: m.save(tmp_path / "m"), lambda m: m.features_):
        with pytest.raises(ValueError, match="not fitted"):
            use(make())


def test_a_saved_model_gives_the_same_results(model, mdata, tmp_path):
    model.save(tmp_path / "m")
    loaded = om.load(tmp_path / "m")
    assert repr(loaded) == repr(model)
    assert_array_equal(by_name(loaded, mdata), by_name(model, mdata))
    for name, table in model.diagnostics_.items():
        pd.testing.assert_frame_equal(loaded.diagnostics_[name], table)
    assert mdata.obs_names[0].encode() not in (tmp_path / "m").read_bytes()


def test_saving_overwrites_only_when_asked_and_never_by_half(model, tmp_path, monkeypatch):
    path = tmp_path / "m"
    path.write_text("precious")
    with pytest.raises(FileExistsError, match="overwrite=True"):
        model.save(path)

    def full_disk(_):
        raise OSError("No space left on device")

    with monkeypatch.context() as patch:
        patch.setattr("os.fsync", full_disk)
        with pytest.raises(OSError, match="No space"):
            model.save(path, overwrite=True)
    assert [file.read_text() for file in tmp_path.iterdir()] == ["precious"]
    model.save(path, overwrite=True)
    assert repr(om.load(path)) == repr(model)


def rewrite(path, change):
    with safe_open(path, "numpy") as file:
        header = file.metadata()
    save_file(load_file(path), path, header | change(header))


def change_seed(header):
    return {"omidient": header["omidient"].replace('"random_state": 0', '"random_state": 1')}


DAMAGE = {
    "empty": lambda path: path.write_bytes(b""),
    "cut short": lambda path: path.write_bytes(path.read_bytes()[:-100]),
    "pickle": lambda path: path.write_bytes(pickle.dumps(print)),
    "other tensors": lambda path: save_file({"weight": np.ones(3)}, path),
    "not a method": lambda path: write_model_file(
        path, read_model_file(path) | {"method": "load"}, overwrite=True
    ),
    "one bit of an array": lambda path: path.write_bytes(bytes([*(b := path.read_bytes())[:-1], b[-1] ^ 1])),
    "one digit of an option": lambda path: rewrite(path, change_seed),
    "taken for an earlier format": lambda path: rewrite(path, lambda _: {"format_version": "2"}),
}


@pytest.mark.parametrize("damage", DAMAGE.values(), ids=DAMAGE)
def test_a_damaged_or_foreign_file_is_refused(model, tmp_path, damage):
    model.save(tmp_path / "m")
    damage(tmp_path / "m")
    with pytest.raises(ValueError, match="not an omidient model"):
        om.load(tmp_path / "m")


def test_a_newer_format_asks_for_an_upgrade(model, tmp_path):
    model.save(tmp_path / "m")
    rewrite(tmp_path / "m", lambda _: {"format_version": "99"})
    with pytest.raises(ValueError, match=r"format 99.*Upgrade"):
        om.load(tmp_path / "m")
