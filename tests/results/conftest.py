import numpy as np
import pytest

import omidient as om


@pytest.fixture
def cohort():
    """Three clear classes that differ in survival and in `y`."""
    mdata = om.datasets.simulate(
        n_samples=120, n_features={"a": 30, "b": 20}, subtypes=3, private_factors=(), shared_strength=1.5
    )
    rng, codes = np.random.default_rng(0), mdata.obs["subtype"].cat.codes.to_numpy()
    mdata.obs = mdata.obs[["subtype"]].assign(
        time=rng.exponential(8.0**codes), event=1, y=codes + rng.normal(0, 0.3, 120)
    )
    return mdata


@pytest.fixture
def analysed(cohort):
    om.tl.ism(cohort, n_components=3, n_starts=1, progress=False, key_added="omidient")
    om.tl.subtypes(cohort, 3, max_k=3)
    om.tl.survival(cohort, "time", "event")
    om.tl.evaluate(cohort, "subtype", n_permutations=9)
    return cohort
