import numpy as np
import pandas as pd
import pytest

import omidient as om


@pytest.fixture
def cohort():
    """Three plates, unevenly filled with subtypes, that shift both omics and a plain latent."""
    mdata = om.datasets.simulate(n_samples=90, n_features={"mrna": 30, "meth": 20}, subtypes=3)
    rng = np.random.default_rng(1)
    subtype = mdata.obs["subtype"].cat.codes.to_numpy()
    plate = np.where(rng.random(90) < 0.3, subtype, rng.integers(3, size=90))
    mdata.obs["plate"] = pd.Categorical.from_codes(plate, ["p1", "p2", "p3"])
    mdata.obs["day"] = rng.choice(["Mon", "Tue"], 90)
    mdata.obs["age"] = rng.normal(60, 10, 90)
    for adata in mdata.mod.values():
        adata.X += rng.normal(size=(3, adata.n_vars))[plate].astype(np.float32)
    mdata.obsm["X_plain"] = mdata["mrna"].X[:, :5].astype(float)
    return mdata
