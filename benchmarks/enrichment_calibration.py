"""False findings and power of `om.tl.enrich`, beside limma's camera, on real expression data.

    python benchmarks/enrichment_calibration.py cptac_coad.h5mu tcga_blca.h5mu ...

Each file needs an omic "mrna" with gene ids, and a column "subtype". Needs R with limma and org.Hs.eg.db.
"""

import sys
import warnings
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from anndata import AnnData
from mudata import MuData, read_h5mu
from scipy.stats import ttest_ind
from sklearn.decomposition import PCA

import omidient as om
from omidient.cohort import Scale
from omidient.enrichment import load_gene_sets, prepare
from omidient.r import session

N_NULL, N_PLANTED, SHIFT = 200, 50, 0.4
CAMERA = """function(values, members, targets, correlation) {
    index <- lapply(seq_len(nrow(members)), function(set) which(members[set, ] > 0))
    c(apply(targets, 2, function(y) limma::camera(
        values, index, cbind(1, y), inter.gene.cor = if (correlation < 0) NA else correlation, sort = FALSE
    )$FDR))
}"""
KEGG = load_gene_sets("kegg_2011", r_database=session.sqlite_path)


def cohort(values: pd.DataFrame, targets: np.ndarray) -> MuData:
    mdata = MuData({"mrna": AnnData(values)})
    mdata.obsm["X_z"] = targets
    return mdata


def ours(values: pd.DataFrame, targets: np.ndarray, **options: object) -> pd.DataFrame:
    """The `dimension` and `ID` of each finding."""
    options = {"gene_sets": KEGG, "scale": "linear", "max_padj": 0.05, "progress": False} | options
    return om.tl.enrich(cohort(values, targets), "mrna", use_rep="X_z", **options)


def from_t_tests(values: pd.DataFrame, targets: np.ndarray, columns: list[str]) -> pd.DataFrame:
    tests = [ttest_ind(values[y > 0], values[y == 0]) for y in targets.T]
    table = pd.concat(
        pd.DataFrame({"group": i, "feature": values.columns, "statistic": t.statistic, "pvalue": t.pvalue})
        for i, t in enumerate(tests)
    )
    return ours(values, targets, statistics=table[["group", "feature", *columns]])


def camera(values: pd.DataFrame, targets: np.ndarray, correlation: float) -> pd.DataFrame:
    """On the same genes and sets. A negative `correlation` is estimated for each set."""
    query = prepare(cohort(values, targets[:, :1]), "mrna", KEGG, use_rep="X_z", scale="linear")
    terms = query.sets("z_1")[0]
    members = query.membership[terms].toarray()
    rates = session.call(CAMERA, values[query.genes].to_numpy().T, members, targets, correlation)
    dimension, term = np.nonzero(np.reshape(list(rates), (-1, len(terms))) <= 0.05)
    return pd.DataFrame({"dimension": dimension, "ID": query.terms[terms[term]]})


METHODS: dict[str, Callable[..., pd.DataFrame]] = {
    "gsea": ours,
    "ora": partial(ours, method="ora"),
    "t and p": partial(from_t_tests, columns=["statistic", "pvalue"]),
    "t alone": partial(from_t_tests, columns=["statistic"]),
    "classic": partial(ours, calibrate=False),
    "camera": partial(camera, correlation=-1),
    "camera 0.01": partial(camera, correlation=0.01),
}


def measure(path: Path) -> dict[str, dict[str, float]]:
    mdata, rng = read_h5mu(path), np.random.default_rng(0)
    values = mdata["mrna"].to_df()
    values[:] = Scale.learn(values.to_numpy()).apply(values.to_numpy())
    values = values.loc[:, values.std() > 0].dropna(axis=1).astype(float)
    n = len(values)

    def classes(size: int, number: int) -> np.ndarray:
        return np.column_stack([rng.permutation(n) < size for _ in range(number)]).astype(float)

    def false_share(method: Callable, targets: np.ndarray, values: pd.DataFrame = values) -> float:
        return 100 * method(values, targets)["dimension"].nunique() / targets.shape[1]

    noise, small = rng.normal(size=(n, N_NULL)), classes(10, N_NULL)
    any_target = {name: method for name, method in METHODS.items() if not name.startswith("t ")}
    found = {"random dimensions, %": {name: false_share(own, noise) for name, own in any_target.items()}}
    found["random dimensions, GO, %"] = {
        name: false_share(partial(METHODS[name], gene_sets="go"), noise[:, :50]) for name in ("gsea", "ora")
    }
    found["random classes of 10, %"] = {name: false_share(own, small) for name, own in METHODS.items()}
    shuffled = pd.DataFrame(rng.permuted(values.to_numpy(), axis=0), values.index, values.columns)
    learnt = PCA(50, random_state=0).fit_transform(shuffled / shuffled.std())
    found["components of shuffled genes, %"] = {
        name: false_share(METHODS[name], learnt, shuffled) for name in ("gsea", "ora")
    }

    labels = mdata.obs["subtype"].reindex(values.index).dropna()
    subtypes = pd.get_dummies(labels.astype(str)).to_numpy(float)
    found["terms of the subtypes"] = {
        name: len(own(values.loc[labels.index], subtypes)) for name, own in METHODS.items()
    }

    query = prepare(cohort(values, noise[:, :1]), "mrna", KEGG, use_rep="X_z", scale="linear")
    hits = pd.Series(0.0, METHODS)
    for term in rng.choice(query.sets("z_1")[0], N_PLANTED):
        genes, y = query.genes[query.membership[[term]].toarray()[0]], classes(25, 1)
        planted = values.copy()
        planted[genes] += SHIFT * y * values[genes].std().to_numpy()
        hits += [query.terms[term] in set(own(planted, y)["ID"]) for own in METHODS.values()]
    return found | {"planted sets found, %": dict(100 * hits / N_PLANTED)}


def main() -> None:
    warnings.simplefilter("ignore")
    tables = {path.stem: pd.DataFrame(measure(path)).T for path in map(Path, sys.argv[1:])}
    print(pd.concat(tables).swaplevel().sort_index().round(1).to_string(na_rep=""))


if __name__ == "__main__":
    main()
