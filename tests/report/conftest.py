import numpy as np
import pandas as pd
import pytest
from mudata import MuData

import omidient as om
from omidient.io.h5mu import read_h5mu, write_h5mu

SCRIPT = "<script>document.title = 'ran'</script>"


@pytest.fixture(scope="package")
def script():
    return SCRIPT


@pytest.fixture(scope="package")
def analysed(tmp_path_factory):
    """A cohort with odd names and absent omics, after every analysis and a trip through a file."""
    truth = om.datasets.simulate(
        n_samples=90, n_features={"mrna": 60, "meth": 30}, subtypes=3, private_factors=(), shared_strength=1.5
    )
    mrna, meth = truth["mrna"].copy(), truth["meth"][15:].copy()
    mrna.var_names = [rf"$\no{i}$" for i in range(60)]
    mdata = MuData({"mrna": mrna, "$\\no$ <i>": meth})
    rng, codes = np.random.default_rng(0), truth.obs["subtype"].cat.codes.to_numpy()
    mdata.obs = pd.DataFrame(
        {
            "class": pd.Categorical.from_codes(codes, [SCRIPT, r"$\no$", "_hidden"]),
            "age": 50 + 10 * codes + rng.normal(size=90),
            "time": rng.exponential(10.0**codes),
            "event": rng.random(90) < 0.8,
            "constant": 1,
        },
        index=truth.obs_names,
    ).loc[mdata.obs_names]
    higher = mrna.to_df()[codes == 0].mean() - mrna.to_df()[codes != 0].mean()
    sets = {"planted": list(higher.nlargest(14).index), "random": list(mrna.var_names[::4])}
    model = om.tl.omidient(mdata, n_steps=40, progress=False)
    om.tl.analyse(mdata, model, k=3, survival=("time", "event"), labels="class", gene_sets=sets)
    om.tl.differential(mdata, "mrna")
    om.tl.evaluate_imputation(mdata, model, shares=(0.3,))
    write_h5mu(mdata, path := tmp_path_factory.mktemp("cohort") / "analysed.h5mu")
    return read_h5mu(path)


@pytest.fixture
def foreign():
    """Three clear classes in a latent that another package made."""
    mdata = om.datasets.simulate(n_samples=45, n_features={"a": 12, "b": 8}, subtypes=3, private_factors=())
    noise = np.random.default_rng(0).normal(size=(45, 3))
    mdata.obsm["X_z"] = 20 * np.eye(3)[mdata.obs["subtype"].cat.codes] + noise
    return mdata
