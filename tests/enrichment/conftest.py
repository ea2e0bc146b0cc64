import numpy as np
import pandas as pd
import pytest
from anndata import AnnData
from mudata import MuData

from omidient.r.session import call


@pytest.fixture
def genes():
    return pd.Index([f"gene{number:03d}" for number in range(300)])


@pytest.fixture
def cohort(genes):
    """The first dimension raises genes 0-29 and lowers genes 30-59; the second is noise."""
    rng = np.random.default_rng(0)
    noise = rng.normal(size=(60, 2))
    latent = np.linalg.qr(noise - noise.mean(axis=0))[0] * np.sqrt(60)
    values = rng.normal(size=(60, 300)) + latent[:, :1] * np.repeat([0.4, -0.4, 0], [30, 30, 240])
    obs = pd.DataFrame(index=[f"P{number}" for number in range(60)])
    mdata = MuData({"mrna": AnnData(values, obs=obs, var=pd.DataFrame(index=genes))})
    mdata.obsm["X_z"] = latent
    return mdata


@pytest.fixture
def sets(genes):
    rng = np.random.default_rng(1)
    unrelated = {f"random{i}": list(rng.choice(genes, 12 + 3 * i, replace=False)) for i in range(12)}
    return {"raised": list(genes[:30]), "lowered": list(genes[30:60]), **unrelated}


@pytest.fixture
def _cluster_profiler():
    if not call('function() system.file(package = "clusterProfiler")')[0]:
        pytest.skip("needs the R package clusterProfiler")
