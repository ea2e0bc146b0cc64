"""New patients, on every .h5mu of a folder: who is withheld, foreign values, platforms, confidence.

    python benchmarks/transfer.py FOLDER [--cohorts NAME ...]
    python benchmarks/transfer.py --pair TRAINING.h5mu NEW.h5mu OMIC

A third of each cohort is held out. obs["subtype"] gives the number of subtypes, and for a pair the truth.
"""

import argparse
import warnings
from collections.abc import Callable
from copy import deepcopy
from pathlib import Path

import numpy as np
import pandas as pd
from anndata import AnnData
from mudata import MuData
from panel import common_part
from protocol import Row
from scipy.stats import ortho_group
from sklearn.metrics import balanced_accuracy_score

import omidient as om
from omidient.cohort import Scale
from omidient.cohort.schema import OmicSchema
from omidient.io.h5mu import read_h5mu
from omidient.stats.kmeans import nearest

Table = pd.DataFrame
N_SINGLE, N_NULL = 24, 3
CHANGES: dict[str, Callable[[Table, np.random.Generator], Table]] = {
    "1 sd higher": lambda x, _: x + x.std().median(),
    "2 units higher": lambda x, _: x + 2,
    "x 0.69": lambda x, _: x * np.log(2),
    "x 2": lambda x, _: x * 2,
    "shuffled": lambda x, rng: x.set_axis(rng.permutation(x.columns), axis=1),
}


def as_mudata(tables: dict[str, Table]) -> MuData:
    return MuData({name: AnnData(table.astype("float32")) for name, table in tables.items()})


def calls(
    model: om.Omidient,
    tables: dict[str, Table],
    *,
    harmonise: bool = False,
    placer: om.Omidient | None = None,
) -> Table:
    """A refusal leaves everyone without a subtype."""
    new = as_mudata(tables)
    try:
        (placer or model).annotate(new, harmonise=harmonise)
    except ValueError:
        return Table({"subtype": None, "confidence": np.nan}, new.obs_names)
    return om.tl.assign_subtypes(new, model).astype({"subtype": object})


def fitted(training: MuData, k: int | None) -> om.Omidient:
    model = om.tl.omidient(training, progress=False)
    om.tl.subtypes(training, k=k)
    # As a file would hold it, without the cohort.
    return deepcopy(model)


def logged(table: Table) -> Table:
    return Table(Scale.learn(table.to_numpy()).apply(table.to_numpy()), table.index, table.columns)


def on_another_platform(table: Table, rng: np.random.Generator) -> Table:
    """Half of the features, each with its own gain and offset, and more noise."""
    table = logged(table).sample(frac=0.5, axis=1, random_state=rng)
    sd, width = table.std(), table.shape[1]
    noisy = table - table.mean() + rng.normal(0, 0.3, table.shape) * sd.to_numpy()
    level = 0.7 * table.mean() + rng.normal(5, sd.median(), width)
    return noisy * rng.lognormal(np.log(0.7), 0.3, width) + level


def by_z_scores(new: Table, trained: OmicSchema) -> Table:
    """The peers' way: each feature gets the training mean and standard deviation."""
    scores = ((new - new.mean()) / new.std().clip(1e-3)).reindex(columns=trained.sorted_features)
    scaler, unknown = trained.scaler, np.full((1, len(trained.features)), np.nan)
    values = scaler.scale.invert(scores.to_numpy() * scaler.sd + scaler.mean, unknown)
    return Table(values, new.index, trained.sorted_features)[new.columns]


def held_out(mdata: MuData, rng: np.random.Generator) -> Row:
    tables = {name: adata.to_df() for name, adata in mdata.mod.items()}
    held = rng.permutation(mdata.obs_names)[: min(300, mdata.n_obs // 3)]
    training, new = {k: v.drop(held) for k, v in tables.items()}, {k: v.loc[held] for k, v in tables.items()}
    model = fitted(as_mudata(training), mdata.obs["subtype"].nunique())
    full = calls(model, new)["subtype"]
    row: Row = {"n": len(held), "withheld": full.isna().mean()}
    alike = [calls(model, {k: v[full == s] for k, v in new.items()}) for s in full.dropna().unique()]
    row["withheld, batches of one subtype"] = pd.concat(alike)["subtype"].isna().mean()
    alone = {name: calls(model, {name: table}) for name, table in new.items()}
    agreement = {
        k: (v["subtype"] == full)[v["subtype"].notna() & full.notna()].mean() for k, v in alone.items()
    }
    gaps = [alone[name]["confidence"].mean() - share for name, share in agreement.items()]
    row |= {
        "confidence - agreement": np.mean(gaps),
        "|gap|": np.abs(gaps).mean(),
        "worst gap": np.abs(gaps).max(),
    }
    measured = [name for name, omic in model.schema_.omics.items() if omic.scaler.scale.kind != "binary"]
    omic = "mrna" if "mrna" in measured else max(measured, key=agreement.__getitem__)
    table, right = new[omic], alone[omic]["subtype"]
    for name, change in CHANGES.items():
        changed = change(table, rng)
        # Four patients are too few to be judged as a batch.
        few = [
            calls(model, {omic: changed[start : start + 4]})
            for start in range(0, min(len(held), N_SINGLE), 4)
        ]
        for how, got in {"batch": calls(model, {omic: changed}), "singly": pd.concat(few)}.items():
            row[f"{name}, {how}"] = (got["subtype"].isna() | (got["subtype"] == right[got.index])).mean()
    platform, most = on_another_platform(table, rng), right.mode()[0]
    lopsided = (right == most) | (
        rng.random(len(right)) < 0.25 * (right == most).sum() / (right != most).sum()
    )
    # The same fit, which withholds nobody from the peer.
    lenient = model.rehearsal().fit(as_mudata(training))
    for mix, part in {"even": platform, "lopsided": platform[lopsided]}.items():
        if len(part) >= 15:
            ours, peer = (
                calls(model, {omic: part}, harmonise=True),
                by_z_scores(part, model.schema_.omics[omic]),
            )
            row[f"platform, {mix}"] = (ours["subtype"] == right[part.index]).mean()
            row[f"z-scores, {mix}"] = (
                calls(model, {omic: peer}, placer=lenient)["subtype"] == right[part.index]
            ).mean()
    if len(held) >= 30:
        row["replicate"] = replicating(model, new)["verdict"].eq("replicates").mean()
        null = pd.concat(replicating(model, mixed(new, measured, rng)) for _ in range(N_NULL))
        row["p < 0.05, clusters mixed away"] = (null["pvalue"].dropna() < 0.05).mean()
    return row


def mixed(tables: dict[str, Table], omics: list[str], rng: np.random.Generator) -> dict[str, Table]:
    """Patients blended by a random rotation, which keeps every covariance and no cluster."""
    rotation = ortho_group.rvs(len(tables[omics[0]]), random_state=rng)
    values = {name: logged(tables[name]) for name in omics}
    return {
        k: (v - v.mean()).fillna(0).pipe(lambda x: x * 0 + rotation @ x.to_numpy()) + v.mean()
        for k, v in values.items()
    }


def replicating(model: om.Omidient, tables: dict[str, Table]) -> Table:
    model.annotate(new := as_mudata(tables), harmonise=True)
    return om.tl.validate(new, model)


def pair(training: MuData, new: MuData, omic: str) -> Row:
    """Balanced accuracy in the new study. A subtype stands for the class that it holds most of."""
    known, truth = training.obs["subtype"].dropna().astype(str), new.obs["subtype"].dropna().astype(str)
    ours, theirs = logged(training[omic].to_df()), logged(new[omic].to_df())
    shared = ours.columns.intersection(theirs.columns)
    ours, theirs = (((t[shared] - t[shared].mean()) / t[shared].std()).fillna(0) for t in (ours, theirs))

    def nearest_centroids(groups: pd.Series) -> pd.Series:
        centroids = ours.groupby(groups).mean()
        return centroids.apply(lambda centroid: theirs.corrwith(centroid, axis=1), axis=1).idxmax()

    def score(called: pd.Series) -> float:
        return balanced_accuracy_score(truth, called.reindex(truth.index).fillna("none"))

    row: Row = {"centroids of the known classes": score(nearest_centroids(known))}
    for name, k in {"k chosen": None, "k given": known.nunique()}.items():
        model = fitted(training, k)
        subtypes = training.obs["omidient_subtype"].astype(str)
        classes = pd.crosstab(subtypes, known, normalize="columns").idxmax(axis=1)
        row[f"ours, {name}"] = score(
            calls(model, {omic: new[omic].to_df()}, harmonise=True)["subtype"].map(classes)
        )
        row[f"centroids of our subtypes, {name}"] = score(nearest_centroids(subtypes).map(classes))
    centres = Table(training.obsm["X_omidient"], training.obs_names).groupby(known).mean()
    latent = model.transform(new := as_mudata({omic: new[omic].to_df()}), harmonise=True)
    row["known classes in our latent"] = score(
        pd.Series(centres.index[nearest(latent, centres.to_numpy())], new.obs_names)
    )
    return row


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("folder", type=Path, nargs="?")
    parser.add_argument("--cohorts", nargs="+", help="file names without .h5mu (default: all)")
    parser.add_argument("--pair", nargs=3, metavar=("TRAINING", "NEW", "OMIC"))
    args = parser.parse_args()
    warnings.simplefilter("ignore")
    if args.pair:
        print(pd.Series(pair(read_h5mu(args.pair[0]), read_h5mu(args.pair[1]), args.pair[2])).round(3))
        return
    names = args.cohorts or sorted(path.stem for path in args.folder.glob("*.h5mu"))
    cohorts = ((name, common_part(read_h5mu(args.folder / f"{name}.h5mu"))) for name in names)
    table = Table({name: held_out(mdata, np.random.default_rng(0)) for name, mdata in cohorts})
    print(table.assign(mean=table.mean(axis=1)).to_string(float_format="{:.2f}".format))


if __name__ == "__main__":
    main()
