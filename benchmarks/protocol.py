"""How each figure is measured. Labels reach only the scores, never a fit."""

import time
from collections.abc import Iterator
from functools import partial

import numpy as np
import pandas as pd
import peers
from mudata import MuData
from sklearn.metrics import normalized_mutual_info_score
from sklearn.preprocessing import normalize

import omidient as om
from omidient.analyses.holdout import as_mudata, split
from omidient.analyses.imputation.hiding import hide_and_score, imputer_of
from omidient.cohort import Scale, align
from omidient.evaluation import neighbour_scores, score_latent

OURS = "OMIDIENT"
TEST_SHARE, HIDDEN_SHARE = 0.2, 0.3

Row = dict[str, object]


def complete_samples(mdata: MuData) -> MuData:
    omics = align(mdata).omics.values()
    return mdata[np.all([~np.isnan(omic.values).any(axis=1) for omic in omics], axis=0)].copy()


def labelled_samples(mdata: MuData, label: str) -> MuData:
    return mdata[mdata.obs[label].notna().to_numpy()].copy()


def by_cohort(rows: list[Row], index: str | list[str], value: str) -> pd.DataFrame:
    means = pd.DataFrame(rows).pivot_table(value, index, "cohort", sort=False)
    return means.assign(mean=means.mean(axis=1, skipna=False))


def subtyping(mdata: MuData, label: str, seed: int) -> Iterator[Row]:
    mdata = labelled_samples(mdata, label)
    labels = mdata.obs[label].to_numpy(str)

    def row(method: str, latent: np.ndarray, seconds: float) -> Row:
        scores = score_latent(latent, labels, random_state=seed)
        return {"method": method, "NMI": scores["nmi"], "F1": scores["macro_f1"], "seconds": seconds}

    model = om.Omidient(progress=False, random_state=seed)
    start = time.perf_counter()
    latent = model.fit(mdata).transform(mdata)
    yield row(OURS, latent, time.perf_counter() - start)
    # Peers get the same logarithms, as anyone running them on counts would see to.
    omics = [Scale.learn(omic.values).apply(omic.values) for omic in align(mdata).omics.values()]
    for method, embed in peers.EMBEDDINGS.items():
        start = time.perf_counter()
        latent = embed(omics, seed)
        seconds = time.perf_counter() - start
        yield row(method, latent, seconds)
        yield row(f"{method}, unit rows", normalize(latent), seconds)


def imputation(mdata: MuData, seed: int) -> list[Row]:
    """The experiment of `om.tl.evaluate_imputation`, with the peers beside the model."""
    model = om.Omidient(progress=False, random_state=seed)
    training, test = split(mdata, model, TEST_SHARE, seed)
    imputers = {
        OURS: imputer_of(model.fit(as_mudata(training))),
        **{method: partial(peers.impute, fill, training) for method, fill in peers.IMPUTERS.items()},
    }
    return hide_and_score(training, test, imputers, [HIDDEN_SHARE], seed)[0].to_dict("records")


def intervals(mdata: MuData, seed: int) -> Iterator[Row]:
    """How often an imputed value's 95% interval holds the truth, in the test patients of `imputation`."""
    model, rng = om.Omidient(progress=False, random_state=seed), np.random.default_rng(seed)
    training, test = split(mdata, model, TEST_SHARE, seed)
    model.fit(as_mudata(training))
    trials = [("omic", {name: 1.0}) for name in test.omics]
    trials += [("all but one omic", {k: 1.0 for k in test.omics if k != name}) for name in test.omics]
    trials += [(f"{share:.0%}", dict.fromkeys(test.omics, share)) for share in (0.05, HIDDEN_SHARE, 0.8)]
    for label, shares in trials:
        given = as_mudata(test)
        for name, share in shares.items():
            given[name].X = np.where(rng.random(given[name].shape) < share, np.nan, given[name].X)
        filled = model.impute(given)
        for name in shares:
            truth, layers = test.omics[name].values, filled[name].layers
            inside = (layers["lower"] <= truth) & (truth <= layers["upper"])
            hidden = layers["imputed"] & ~np.isnan(truth)
            kind = model.schema_.omics[name].scaler.scale.kind
            yield {"hidden": label, "omic": name, "scale": kind, "coverage": 100 * inside[hidden].mean()}


def private_factors(seed: int) -> Iterator[Row]:
    """Two independent three-class factors in each omic: are they in its block, and one to a group?"""
    mdata = om.datasets.simulate(private_factors=(3, 3), random_state=seed)
    model = om.tl.omidient(mdata, progress=False, random_state=seed)
    for omic in mdata.mod:
        block = mdata.obsm[f"X_omidient_{omic}"]
        for factor in (1, 2):
            labels = mdata.obs[f"{omic}_private_{factor}"].to_numpy(str)
            groups = np.split(block, model.options_["n_groups"], axis=1)
            yield {
                "omic": omic,
                "F1 from the block": neighbour_scores(block, labels, random_state=seed)["macro_f1"],
                "NMI of the best group": max(
                    normalized_mutual_info_score(labels, g.argmax(1)) for g in groups
                ),
            }


def hard_simulations() -> dict[str, MuData]:
    """Cohorts on which a default that suits only breast cancer would fail."""
    omics = ("mrna", "meth", "mirna")

    def simulate(shared: tuple[float, ...], private: tuple[float, ...], **options: object) -> MuData:
        strengths = {"shared_strength": shared, "private_strength": private}
        by_omic = {key: dict(zip(omics, values, strict=True)) for key, values in strengths.items()}
        return om.datasets.simulate(n_samples=250, random_state=100, **by_omic, **options)

    one_omic = simulate((0.3, 0.3, 0.3), (0.5, 0, 0), subtypes=2, private_factors=[2], n_gradients=0)
    one_omic.obs["subtype"] = one_omic.obs[["subtype", "mrna_private_1"]].astype(str).sum(axis=1)
    return {
        "unequal": simulate((0.25, 0.25, 0.25), (0.2, 0.2, 0.2), subtypes=[55, 25, 13, 7]),
        "weak omics": simulate((0.3, 0.12, 0.12), (0.15, 0.3, 0.3)),
        "noise omic": simulate((0.2, 0.2, 0), (0.1, 0.1, 0)),
        "one omic": one_omic,
    }
