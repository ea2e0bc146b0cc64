"""Cohorts that are too wide or too tall to copy, in miniature: the limits are lowered instead."""

import subprocess
import sys
import textwrap

import mudata
import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from sklearn.cluster import KMeans
from sklearn.metrics import normalized_mutual_info_score

import omidient as om
from omidient.cohort import align, arrays
from omidient.io.h5mu import write_h5mu
from omidient.models import blocked

pytestmark = pytest.mark.filterwarnings("ignore:::anndata", "ignore:::zarr", "ignore:::mudata")


def fit(mdata):
    return om.Omidient(n_steps=30, progress=False).fit(mdata)


def distances(latent):
    return np.linalg.norm(latent[:, None] - latent, axis=2)


def test_blocks_give_the_result_of_the_whole(build, untidy, monkeypatch):
    mdata = build(**untidy)
    whole = fit(mdata)
    latent, imputed = whole.transform(mdata), whole.impute(mdata)
    monkeypatch.setattr(arrays, "BLOCK_VALUES", 2500)
    monkeypatch.setattr(blocked, "HELD_VALUES", 0)
    assert_allclose(whole.transform(mdata), latent, atol=1e-4)
    again = fit(mdata)
    assert_allclose(distances(again.transform(mdata)), distances(latent), atol=0.02)
    for name, adata in again.impute(mdata).mod.items():
        assert_allclose(adata.X, imputed[name].X, rtol=0.1, atol=0.1)


def test_a_panel_fills_the_gaps_of_a_very_wide_omic(monkeypatch):
    mdata = om.datasets.simulate(n_samples=90, n_features={"meth": 900, "mrna": 40})
    truth = mdata["meth"].X.copy()
    hidden = np.random.default_rng(0).random(truth.shape) < 0.1
    mdata["meth"].X[hidden] = np.nan

    def error(filled):
        return np.mean((filled["meth"].X - truth)[hidden] ** 2)

    whole = error(fit(mdata).impute(mdata))
    monkeypatch.setattr(blocked, "WIDEST_WHOLE", 500)
    monkeypatch.setattr(blocked, "PANEL", 300)
    filled = fit(mdata).impute(mdata)
    assert error(filled) < 1.1 * whole
    assert whole < 0.9 * truth.var(axis=0).mean()
    assert filled["meth"].var["r2_omic_hidden"].notna().sum() == 300


@pytest.fixture
def cells():
    mdata = om.datasets.simulate(
        n_samples=600, n_features={"rna": 80, "adt": 20}, private_factors=(), shared_strength=1
    )
    rng = np.random.default_rng(0)
    depth = rng.lognormal(0, 0.4, (600, 1))
    rna = sparse.csr_matrix(rng.poisson(depth * np.exp(mdata["rna"].X.clip(max=5) - 1)))
    mdata["rna"].X = None
    mdata["rna"].X = rna
    mdata["rna"].layers["counts"] = rna.copy()
    mdata.mod["adt"] = mdata["adt"][rng.permutation(600)[:500]].copy()
    mdata.update()
    return mdata


OPENERS = {
    "backed": ("cells.h5mu", lambda path: mudata.read_h5mu(path, backed=True)),
    "h5mu": ("cells.h5mu", om.io.open_mudata),
    "zarr": ("cells.zarr", om.io.open_mudata),
}


@pytest.mark.parametrize(("name", "opener"), OPENERS.values(), ids=OPENERS)
def test_a_file_is_streamed_to_the_result_in_memory(cells, name, opener, tmp_path, monkeypatch):
    monkeypatch.setattr(arrays, "BLOCK_VALUES", 10_000)
    monkeypatch.setattr(om.Omidient, "most_samples", 300)
    (cells.write_zarr if name.endswith("zarr") else cells.write_h5mu)(tmp_path / name)
    opened = opener(tmp_path / name)
    assert not sparse.issparse(opened["rna"].X)
    for mdata in (cells, opened):
        om.tl.omidient(mdata, n_steps=60, progress=False)
    assert_array_equal(opened.obsm["X_omidient"], cells.obsm["X_omidient"])
    clusters = KMeans(4, n_init=5, random_state=0).fit_predict(opened.obsm["X_omidient"])
    assert normalized_mutual_info_score(opened.obs["subtype"], clusters) > 0.6

    write_h5mu(opened, tmp_path / "out.h5mu")
    back = mudata.read_h5mu(tmp_path / "out.h5mu")
    assert (back["rna"].layers["counts"] != cells["rna"].X).nnz == 0
    assert_array_equal(back["adt"].X, cells["adt"].X)
    assert_array_equal(back.obsm["X_omidient"], cells.obsm["X_omidient"])


def test_a_choice_of_samples_spares_those_with_a_rare_omic(cells):
    cells.mod["adt"] = cells["adt"][:30].copy()
    cells.update()
    chosen = align(cells).at_most(100, seed=0)
    assert len(chosen.samples) == 100
    assert chosen.omics["adt"].present.sum() == 30


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux enforces the cap")
def test_a_job_that_cannot_fit_under_a_memory_cap_is_refused():
    script = """
        import resource, anndata, mudata, psutil, scipy.sparse as sp, omidient as om
        model = om.Omidient(progress=False)
        omics = {n: anndata.AnnData(sp.eye(10_000, 40_000, format="csr")) for n in "ab"}
        mdata = mudata.MuData(omics)
        cap = psutil.Process().memory_info().data + 300_000_000
        resource.setrlimit(resource.RLIMIT_DATA, (cap, cap))
        model.fit(mdata)
    """
    run = subprocess.run([sys.executable, "-c", textwrap.dedent(script)], capture_output=True, text=True)
    assert "10,000 samples x 80,000 features needs about 1.0 GB" in run.stderr
    assert "GB are free" in run.stderr
