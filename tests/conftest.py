import numpy as np
import pandas as pd
import pytest
from anndata import AnnData
from mudata import MuData

import omidient as om


@pytest.fixture(scope="session")
def build():
    """Make a MuData of DataFrames, given by omic."""

    def build(**tables):
        return MuData(
            {
                name: AnnData(
                    t.to_numpy(copy=True), obs=pd.DataFrame(index=t.index), var=pd.DataFrame(index=t.columns)
                )
                for name, t in tables.items()
            }
        )

    return build


@pytest.fixture
def tables():
    """Three complete omics of 80 patients."""
    mdata = om.datasets.simulate(n_samples=80, n_features={"mrna": 60, "meth": 40, "mirna": 20})
    return {name: adata.to_df() for name, adata in mdata.mod.items()}


@pytest.fixture
def untidy(tables):
    """The same with all that real cohorts have: absent rows, gaps, counts, mutations and dead features."""
    rng = np.random.default_rng(0)
    mrna = tables["mrna"].mask(rng.random(tables["mrna"].shape) < 0.1).assign(flat=2.5, never=np.nan)
    return {
        "mrna": mrna,
        "meth": 1 / (1 + np.exp(-tables["meth"].iloc[10:])),
        "mirna": np.exp(3 + 1.5 * tables["mirna"].iloc[:-7]).round(),
        "mutation": (tables["mrna"].iloc[5:, :15] > 1.5).astype(float),
    }
