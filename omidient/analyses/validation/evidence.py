"""What a study's own omics and follow-up say of the subtypes that it was given."""

import numpy as np
import pandas as pd
from mudata import MuData

from ...cohort import Scaler, read_outcome
from ...cohort.feature_names import counterparts
from ...results import Fit
from ...results.sampling import chosen_rows, patients_once
from ...stats.contingency import adjusted_rand, cross_tables
from ...stats.kmeans import k_means
from ...stats.survival.curves import log_rank
from ..subtyping.omics import Sketch

MOST_COMPONENTS, SAMPLES_PER_COMPONENT = 10, 10
LEAST_MARKERS = 5


def own_components(fit: Fit, omics: list[str], rows: np.ndarray, k: int) -> np.ndarray:
    """The leading principal components of the study's omics, in which the model has no part."""
    sketches = [Sketch.of(fit.omic(name).take(rows), None) for name in omics]
    # A common mutation parts any cohort in two.
    parts = [s.components for s in sketches if s.kind != "binary"] or [s.components for s in sketches]
    axes, strengths, _ = np.linalg.svd(np.hstack(parts), full_matrices=False)
    return (axes * strengths)[:, : max(k, min(MOST_COMPONENTS, len(rows) // SAMPLES_PER_COMPONENT))]


def own_clusters(
    components: np.ndarray, codes: np.ndarray, k: int, rng: np.random.Generator
) -> tuple[np.ndarray, float]:
    """Each subtype's Jaccard index with the most alike of the study's own clusters, and the ARI of all."""
    table = cross_tables(codes, k_means(components, max(2, len(np.unique(codes))), 20, rng), k)
    unions = table.sum(axis=1, keepdims=True) + table.sum(axis=0) - table
    return (table / np.maximum(unions, 1)).max(axis=1), float(adjusted_rand(table))


def marker_agreement(fit: Fit, markers: pd.DataFrame, subtypes: pd.Categorical) -> pd.DataFrame:
    """How many of each subtype's markers the study has, and the share that differ in the same direction."""
    agreeing = [pd.Series([], dtype=bool)]
    for name in set(fit.omics) & set(markers["omic"]):
        omic, own = fit.omic(name), markers[markers["omic"] == name]
        known, features = omic.present & (subtypes.codes >= 0), pd.Index(own["feature"].astype(str).unique())
        columns = counterparts(features, omic.features)[features.get_indexer(own["feature"])]
        if known.any() and (columns >= 0).any():
            omic, own, columns = omic.take(known).loaded(), own[columns >= 0], columns[columns >= 0]
            scaler = Scaler.learn(omic)
            z = scaler.standardise(omic.select(columns).block(), columns, scaler.scale.depth(omic))
            members = np.asarray(subtypes[known], object)[:, None] == own["subtype"].to_numpy(object)
            leaning = np.nansum(z * members, axis=0) * own["cohens_d"].to_numpy()
            agreeing.append(pd.Series(leaning > 0, own["subtype"].astype(str))[leaning != 0])
    table = pd.DataFrame(pd.concat(agreeing).groupby(level=0).agg(n_markers="size", markers_agreeing="mean"))
    table = table.reindex(subtypes.categories).fillna({"n_markers": 0}).astype({"n_markers": int})
    return table.assign(markers_agreeing=table["markers_agreeing"].where(table["n_markers"] >= LEAST_MARKERS))


def survival_by_subtype(
    new: MuData, columns: list[str], subtypes: pd.Categorical, subjects: np.ndarray
) -> pd.DataFrame:
    """Each subtype's events, their ratio to those expected, and the log-rank p-value against the rest."""
    outcome = read_outcome(new, columns, "survival")
    known = chosen_rows(new.obs_names, outcome.known & (subtypes.codes >= 0), new.n_obs, 0, "Survival")
    known, rows = patients_once(known, subjects, outcome.values), []
    time, event = outcome.values[known], outcome.events[known]
    for code in range(len(subtypes.categories)):
        member = subtypes.codes[known] == code
        test = log_rank(time, event, member.astype(int)) if member.any() and not member.all() else None
        ratio = event[member].sum() / test.expected[1] if test and test.expected[1] else np.nan
        rows.append((int(event[member].sum()), ratio, test.pvalue if test else np.nan))
    return pd.DataFrame(rows, subtypes.categories, ["n_events", "event_ratio", "survival_pvalue"])
