"""Subtypes of every .h5mu of a folder, by OMIDIENT and its peers: NMI, F1 and the log-rank test.

    python benchmarks/panel.py FOLDER [--cohorts NAME ...] [--peers NAME ...] [--cache FOLDER]

The known classes are in obs["subtype"], and survival in obs["time"] and obs["event"]. No fit sees them.
"""

import argparse
import warnings
from collections.abc import Iterator
from pathlib import Path

import networks
import numpy as np
import pandas as pd
import peers
from anndata import AnnData
from joblib import Memory
from mudata import MuData
from protocol import OURS, Row
from sklearn.metrics import normalized_mutual_info_score
from sklearn.preprocessing import normalize, scale
from tqdm import tqdm

import omidient as om
from omidient.cohort import Scale, align, read_outcome
from omidient.evaluation import neighbour_scores
from omidient.io.h5mu import read_h5mu
from omidient.stats.kmeans import k_means
from omidient.stats.survival import log_rank
from omidient.wording import NotApplicableError

PEERS = [*networks.PACKAGES, *peers.EMBEDDINGS]
N_STARTS = 30


def common_part(mdata: MuData) -> MuData:
    """The omics with half as many samples as the largest, the samples with all these, and usable features."""
    omics = align(mdata).omics
    most = max(omic.present.sum() for omic in omics.values())
    omics = {name: omic for name, omic in omics.items() if omic.present.sum() >= most / 2}
    rows = np.all([omic.present for omic in omics.values()], axis=0)
    tables = {
        name: pd.DataFrame(omic.take(rows).values, mdata.obs_names[rows], omic.features)
        for name, omic in omics.items()
    }
    common = MuData(
        {name: AnnData(t.loc[:, (t.notna().mean() >= 0.5) & (t.std() > 0)]) for name, t in tables.items()}
    )
    common.obs = mdata.obs.loc[common.obs_names]
    return common


def for_peers(mdata: MuData) -> list[np.ndarray]:
    """Logarithms of large positive values, as anyone would take them, and gaps at the mean."""
    omics = [Scale.learn(omic.values).apply(omic.values) for omic in align(mdata).omics.values()]
    return [np.where(np.isnan(omic), np.nanmean(omic, axis=0), omic) for omic in omics]


def scores(mdata: MuData, latent: np.ndarray, given: np.ndarray | None, chosen: np.ndarray | None) -> Row:
    """`given` has a cluster for each class, by default from k-means; `chosen` has the method's own k."""
    known = mdata.obs["subtype"].notna().to_numpy()
    labels = mdata.obs["subtype"][known].to_numpy(str)
    if given is None:
        given = k_means(latent, len(set(labels)), N_STARTS, np.random.default_rng(0))
    row: Row = {
        "NMI": normalized_mutual_info_score(labels, given[known]),
        "F1": neighbour_scores(latent[known], labels)["macro_f1"],
        "log-rank p": survival_pvalue(mdata, given),
    }
    if chosen is not None:
        row["k chosen"] = len(set(chosen))
        row["NMI, k chosen"] = normalized_mutual_info_score(labels, chosen[known])
        row["log-rank p, k chosen"] = survival_pvalue(mdata, chosen)
    return row


def survival_pvalue(mdata: MuData, clusters: np.ndarray) -> float:
    if not {"time", "event"} <= set(mdata.obs):
        return np.nan
    try:
        survival = read_outcome(mdata, ("time", "event"))
    except NotApplicableError:
        return np.nan
    known = survival.known
    return log_rank(survival.values[known], survival.events[known], pd.factorize(clusters[known])[0]).pvalue


def rows_of(mdata: MuData, methods: list[str], cache: Memory) -> Iterator[Row]:
    om.tl.omidient(mdata, progress=False)
    distinct = om.tl.subtypes(mdata, n_markers=0)["verdict"].eq("distinct").sum()
    chosen = mdata.obs["omidient_subtype"].cat.codes.to_numpy()
    yield {
        "method": OURS,
        **scores(mdata, mdata.obsm["X_omidient"], None, chosen),
        "distinct subtypes": distinct,
    }
    omics, k = for_peers(mdata), mdata.obs["subtype"].nunique()
    for method in methods:
        if method in networks.PACKAGES:
            fused = cache.cache(networks.fuse)(method, list(map(scale, omics)), k, peers.N_DIMENSIONS)
            yield {"method": f"{method}, own clusters", **scores(mdata, *fused)}
            latent = fused.latent
        else:
            latent = cache.cache(peers.EMBEDDINGS[method])(omics, 0)
        yield {"method": method, **scores(mdata, latent, None, None)}
        yield {"method": f"{method}, unit rows", **scores(mdata, normalize(latent), None, None)}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("folder", type=Path)
    parser.add_argument("--cohorts", nargs="+", help="file names without .h5mu (default: all)")
    parser.add_argument("--peers", nargs="*", choices=PEERS, default=PEERS)
    parser.add_argument("--cache", type=Path, help="a folder that keeps the peers' fits between runs")
    args = parser.parse_args()
    warnings.simplefilter("ignore")
    names = args.cohorts or sorted(path.stem for path in args.folder.glob("*.h5mu"))
    if not names:
        parser.error(f"{args.folder} holds no .h5mu file")
    absent = [peer for peer in args.peers if peer in networks.PACKAGES and not networks.installed(peer)]
    if absent:
        print(f"Left out, as R lacks them (see networks.py): {', '.join(absent)}")
    methods, cache = [peer for peer in args.peers if peer not in absent], Memory(args.cache, verbose=0)
    table = pd.DataFrame(
        {"cohort": name} | row
        for name in tqdm(names, leave=False)
        for row in rows_of(common_part(read_h5mu(args.folder / f"{name}.h5mu")), methods, cache)
    )
    for value in table.columns[2:]:
        wide = table.pivot_table(value, "cohort", "method", sort=False)
        if value.startswith("log-rank"):
            wide.loc["under 0.05"] = (wide < 0.05).sum()
        else:
            wide.loc["mean"] = wide.mean()
        print(f"\n{value}\n{wide.to_string(float_format='{:.3g}'.format)}")


if __name__ == "__main__":
    main()
