"""A cohort as users bring it: mixed scales, absent omics, gaps, clinical columns and gene symbols."""

from pathlib import Path

import numpy as np
import pandas as pd
from anndata import AnnData
from mudata import MuData
from scipy.special import expit

import omidient as om
from omidient.genes.ids import DATA

OMICS = ("mrna", "meth", "mirna")
ABSENT, GAPS, N_SETS = 0.1, 0.02, 100


def write(folder: Path, n_samples: int, *n_features: int) -> None:
    """Write cohort.h5mu, its tables as CSV files, sets.gmt, and study.h5mu with half as many others."""
    n_own, n_samples = n_samples, n_samples * 3 // 2
    rng, widths = np.random.default_rng(1), dict(zip(OMICS, n_features, strict=True))
    truth = om.datasets.simulate(
        n_samples=n_samples, n_features=widths, subtypes=(5, 3, 2, 1), informative_share=0.3, random_state=1
    )
    mrna, meth, mirna = (truth[name].to_df() for name in OMICS)
    symbols = pd.read_csv(DATA / "human_genes.tsv.xz", sep="\t", keep_default_na=False)["current"]
    genes = symbols.str.split().str[0].dropna().unique()[: widths["mrna"]]
    means = np.exp(mrna / 2 + rng.normal(4, 2, len(genes))) * rng.lognormal(0, 0.3, (n_samples, 1))
    tables = {"mrna": pd.DataFrame(rng.poisson(means), mrna.index, genes)}
    for name, table in {"meth": expit(meth + rng.normal(0, 2, widths["meth"])), "mirna": mirna}.items():
        tables[name] = table.mask(rng.random(table.shape) < GAPS)[rng.random(n_samples) > ABSENT].round(4)

    signal = truth.obsm["gradients"][:, 0] + (truth.obs["subtype"] == "C2")
    clinical = truth.obs[["subtype"]].assign(
        age=rng.normal(60, 12, n_samples).round(),
        stage=rng.choice(["I", "II", "III", None], n_samples),
        plate=rng.choice(list("ABCDEF"), n_samples),
        time=np.ceil(rng.exponential(1000 * np.exp(-signal / 2))),
        event=rng.binomial(1, 0.4, n_samples),
        response=np.where(signal + rng.normal(size=n_samples) > 0, "yes", "no"),
    )
    for part, samples in {"study": clinical.index[n_own:], "cohort": clinical.index[:n_own]}.items():
        own = {name: table[table.index.isin(samples)] for name, table in tables.items()}
        mdata = MuData({name: AnnData(table.astype(np.float32)) for name, table in own.items()})
        mdata.obs = clinical.loc[mdata.obs_names]
        mdata.write(folder / f"{part}.h5mu")
    for name, table in {"clinical": mdata.obs, **{name: table.T for name, table in own.items()}}.items():
        table.to_csv(folder / f"{name}.csv")

    # A fifth of the sets follow a subtype, since small p-values are the costly ones.
    odds = np.exp(2 * mrna[clinical["subtype"] == "C2"].mean().to_numpy(float))
    with (folder / "sets.gmt").open("w") as file:
        for number in range(N_SETS):
            chances = odds / odds.sum() if number < N_SETS / 5 else None
            members = rng.choice(genes, rng.integers(15, 150), replace=False, p=chances)
            print(f"set_{number}", "na", *members, sep="\t", file=file)
