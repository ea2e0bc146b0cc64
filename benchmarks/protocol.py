"""How each figure is measured. Labels reach only the scores, never a fit."""

import time
from collections.abc import Iterator

import numpy as np
import peers
from anndata import AnnData
from mudata import MuData
from scipy.stats import pearsonr, spearmanr
from sklearn.cluster import KMeans
from sklearn.metrics import normalized_mutual_info_score
from sklearn.model_selection import StratifiedKFold, cross_val_score
from sklearn.neighbors import KNeighborsClassifier
from sklearn.preprocessing import normalize

import omidient as om
from omidient.cohort import Scale, align

OURS = "OMIDIENT"
HIDDEN_SHARE = 0.3

Row = dict[str, object]


def complete_samples(mdata: MuData) -> MuData:
    omics = align(mdata).omics.values()
    return mdata[np.all([~np.isnan(omic.values).any(axis=1) for omic in omics], axis=0)].copy()


def k_means_nmi(latent: np.ndarray, labels: np.ndarray, seed: int) -> float:
    clusters = KMeans(len(set(labels)), n_init=30, random_state=seed).fit_predict(latent)
    return normalized_mutual_info_score(labels, clusters)


def neighbour_f1(latent: np.ndarray, labels: np.ndarray, seed: int) -> float:
    folds = StratifiedKFold(5, shuffle=True, random_state=seed)
    return cross_val_score(KNeighborsClassifier(5), latent, labels, cv=folds, scoring="f1_macro").mean()


def subtyping(mdata: MuData, label: str, seed: int) -> Iterator[Row]:
    mdata = mdata[mdata.obs[label].notna().to_numpy()].copy()
    labels = mdata.obs[label].to_numpy(str)

    def row(method: str, latent: np.ndarray, seconds: float) -> Row:
        nmi, f1 = k_means_nmi(latent, labels, seed), neighbour_f1(latent, labels, seed)
        return {"method": method, "NMI": nmi, "F1": f1, "seconds": seconds}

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


def imputation(mdata: MuData, seed: int) -> Iterator[Row]:
    """Fit on 80% of the patients; in the rest hide each omic in turn, then 30% of all entries."""
    rng = np.random.default_rng(seed)
    is_test = rng.permutation(mdata.n_obs) >= 0.8 * mdata.n_obs
    model = om.Omidient(progress=False, random_state=seed).fit(mdata[~is_test])
    test = align(mdata[is_test])
    training = {name: omic.values for name, omic in align(mdata[~is_test]).omics.items()}
    truth = {name: omic.values for name, omic in test.omics.items()}
    varies = {name: np.ptp(values, axis=0) > 0 for name, values in training.items()}

    def z(name: str, values: np.ndarray) -> np.ndarray:
        seen = training[name][:, varies[name]].astype(float)
        return (values[:, varies[name]] - seen.mean(axis=0)) / seen.std(axis=0)

    def ours(given: dict[str, np.ndarray]) -> MuData:
        omics = {name: AnnData(values) for name, values in given.items()}
        for name, adata in omics.items():
            adata.obs_names, adata.var_names = test.samples, test.omics[name].features
        return model.impute(MuData(omics))

    def rows(task: str, name: str, hidden: np.ndarray, guesses: dict[str, np.ndarray]) -> Iterator[Row]:
        hidden, seen = hidden[:, varies[name]], training[name][:, varies[name]]
        target, in_units = z(name, truth[name])[hidden], truth[name][:, varies[name]][hidden]
        for method, guess in (guesses | {"training mean": np.zeros(hidden.shape)}).items():
            restored = (guess * seen.std(axis=0) + seen.mean(axis=0))[hidden]
            yield {
                "task": task,
                "method": method,
                "R2": 1 - np.square(guess[hidden] - target).sum() / np.square(target).sum(),
                "Pearson": pearsonr(restored, in_units).statistic,
                "Spearman": spearmanr(restored, in_units).statistic,
            }

    masks = {name: rng.random(values.shape) < HIDDEN_SHARE for name, values in truth.items()}
    gapped = {name: np.where(masks[name], np.nan, values) for name, values in truth.items()}
    filled = ours(gapped)
    for name in truth:
        others = {other: values for other, values in truth.items() if other != name}
        inputs, new = (np.hstack([z(other, part[other]) for other in others]) for part in (training, truth))
        targets = z(name, training[name])
        blank = np.hstack([new, np.full((len(new), targets.shape[1]), np.nan)])
        guesses = {
            OURS: z(name, ours(others)[name].X),
            "ridge": peers.ridge(inputs, targets, new),
            "k-NN": peers.nearest_neighbours(np.hstack([inputs, targets]), blank)[:, new.shape[1] :],
        }
        yield from rows("omic hidden", name, np.ones(truth[name].shape, bool), guesses)
        # Within one omic k-NN does better than across all of them.
        neighbours = peers.nearest_neighbours(targets, z(name, gapped[name]))
        yield from rows("30% hidden", name, masks[name], {OURS: z(name, filled[name].X), "k-NN": neighbours})


def private_factors(seed: int) -> Iterator[Row]:
    """Two independent three-class factors in each omic: are they in its block, and one to a group?"""
    mdata = om.datasets.simulate(private_factors=(3, 3), random_state=seed)
    model = om.tl.omidient(mdata, progress=False, random_state=seed)
    for omic in mdata.mod:
        block = mdata.obsm[f"X_omidient_{omic}"]
        for factor in (1, 2):
            labels = mdata.obs[f"{omic}_private_{factor}"].to_numpy(str)
            groups = np.split(block, model.n_groups, axis=1)
            yield {
                "omic": omic,
                "F1 from the block": neighbour_f1(block, labels, seed),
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
