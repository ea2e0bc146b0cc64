"""How often each test finds something in random labels, when patients have several samples.

    python benchmarks/subjects.py stelzer_dos.h5mu brca348.h5mu ...

A cohort with a column "subject" is taken as it is. Of any other, 60 tumours are copied one to four times,
with noise of half each feature's standard deviation. The figures are the shares of p-values up to 0.05.
"""

import sys
import warnings
from pathlib import Path

import numpy as np
import pandas as pd
from anndata import AnnData
from mudata import MuData, read_h5mu

import omidient as om
from omidient.cohort import Scale

N_NULL, N_TUMOURS, MOST_FEATURES = 60, 60, 400


def with_repeats(whole: MuData, rng: np.random.Generator) -> MuData:
    whose = np.repeat(np.arange(N_TUMOURS), rng.integers(1, 5, N_TUMOURS))
    omics = {}
    for name, adata in whole.mod.items():
        table = adata.to_df().reindex(whole.obs_names).iloc[:, :MOST_FEATURES]
        values = Scale.learn(table.to_numpy()).apply(table.to_numpy())
        if "subject" not in whole.obs:
            values = values[whose] + rng.normal(0, 0.5, (len(whose), table.shape[1])) * np.nanstd(values, 0)
        omics[name] = AnnData(values, var=pd.DataFrame(index=table.columns))
    mdata = MuData(omics)
    mdata.obs["subject"] = whole.obs["subject"].to_numpy() if "subject" in whole.obs else whose
    return mdata


def null_pvalues(mdata: MuData, changing: float, rng: np.random.Generator) -> dict[str, np.ndarray]:
    """Each patient draws a label, and a share of the samples have the other one."""
    whose = pd.factorize(mdata.obs["subject"])[0]
    own = rng.permutation(np.arange(n := whose.max() + 1) % 2)[whose] ^ (rng.random(len(whose)) < changing)
    mdata.obs["label"], mdata.obs["time"] = np.array(["a", "b"])[own], rng.exponential(size=n)[whose]
    mdata.obs["event"], omic = (rng.random(n) < 0.7)[whose], next(iter(mdata.mod))
    sets = {str(i): rng.choice(mdata[omic].var_names, 15, replace=False) for i in range(20)}
    terms = om.tl.enrich(mdata, omic, gene_sets=sets, groupby="label", progress=False, dimensions="label=a")
    return {
        "evaluate": om.tl.evaluate(mdata, "label", n_permutations=99)["pvalue"].to_numpy(),
        "associate": om.tl.associate(mdata, ["label"])["pvalue"].to_numpy(),
        "differential": om.tl.differential(mdata, omic, groupby="label", reference="a")["pvalue"].to_numpy(),
        "enrich": terms["pvalue_samples"].to_numpy(),
        "survival": om.tl.survival(mdata, "time", "event", groupby="label")["pvalue"].to_numpy()[:1],
    }


def main(paths: list[str]) -> None:
    warnings.simplefilter("ignore")
    rows = {}
    for path in paths:
        mdata = with_repeats(read_h5mu(path), np.random.default_rng(0))
        for subject, changing, count in (("subject", 0, N_NULL), ("subject", 0.2, N_NULL), (False, 0, 15)):
            om.tl.omidient(mdata, subject=subject, progress=False)
            rng = np.random.default_rng(1)
            draws = pd.DataFrame([null_pvalues(mdata, changing, rng) for _ in range(count)])
            design = "subject=False" if not subject else "changing labels" if changing else "fixed labels"
            pvalues = {test: pd.Series(np.concatenate(draws[test].tolist())).dropna() for test in draws}
            rows[Path(path).stem, design] = {test: (p <= 0.05).mean() for test, p in pvalues.items()}
    print(pd.DataFrame(rows).T.round(3).to_string())


if __name__ == "__main__":
    main(sys.argv[1:])
