import numpy as np
import pandas as pd
import pytest

import omidient as om


@pytest.fixture(scope="session")
def tumours():
    """Two omics of three subtypes, on a log scale. `mix` is their shares; a `gradient` has no clusters."""
    rng = np.random.default_rng(0)
    widths = {"mrna": 400, "protein": 40}
    levels = {name: rng.normal(8, 2, width) for name, width in widths.items()}
    effects = {
        name: rng.normal(0, 1, (3, width)) * (rng.random(width) < 0.4) for name, width in widths.items()
    }
    effects["protein"] *= 0.3
    factors = {name: rng.normal(0, 0.15, (3, width)) for name, width in widths.items()}

    def tumours(n, seed, mix=(0.4, 0.35, 0.25), gradient=False):
        rng = np.random.default_rng(seed)
        classes = pd.Series(rng.choice(3, n, p=mix), [f"P{seed}_{i}" for i in range(n)])
        weights = rng.normal(1 / 3, 0.58, (n, 3)) if gradient else np.eye(3)[classes]
        weights = weights - weights.mean(axis=1, keepdims=True) + 1 / 3
        tables = {}
        for name, width in widths.items():
            values = levels[name] + weights @ effects[name] + rng.normal(0, 1, (n, 3)) @ factors[name]
            columns = [f"{name}{j}" for j in range(width)]
            tables[name] = pd.DataFrame(values + rng.normal(0, 0.6, (n, width)), classes.index, columns)
        return tables, classes

    return tumours


@pytest.fixture(scope="session")
def trained(build, tumours):
    """A model, its cohort, and the subtype of each class."""
    tables, classes = tumours(180, 1)
    cohort = build(**tables)
    model = om.tl.omidient(cohort, progress=False)
    om.tl.subtypes(cohort, k=3)
    return model, cohort, pd.crosstab(classes, cohort.obs["omidient_subtype"]).idxmax(axis=1).astype(str)


@pytest.fixture(scope="session")
def place(build, trained):
    def place(harmonise=False, **tables):
        new = build(**tables)
        trained[0].annotate(new, harmonise=harmonise)
        return om.tl.assign_subtypes(new, trained[1])

    return place


@pytest.fixture(scope="session")
def other_platform():
    def other_platform(table, seed=0):
        rng = np.random.default_rng(seed)
        half = table.sample(frac=0.5, axis=1, random_state=seed)
        gains = rng.lognormal(0, 0.2, half.shape[1])
        return 0.6 * (half - half.mean()) * gains + 0.6 * half.mean() + rng.normal(20, 0.3, half.shape[1])

    return other_platform
