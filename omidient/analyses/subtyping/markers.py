"""The features that set each subtype apart from the rest."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from mudata import MuData

from ...cohort import Omic, Scaler
from ...results import Fit
from ...results.sampling import chosen_rows

MOST_SAMPLES = 10_000
LEAST_SAMPLES = 3
COLUMNS = {"subtype": str, "omic": str, "feature": str, "rank": int}
COLUMNS |= dict.fromkeys(["effect", "cohens_d", "pvalue", "padj"], float)


def find_markers(
    mdata: MuData,
    use_rep: str,
    subtypes: pd.Categorical,
    n_markers: int,
    seed: int,
    omics: Sequence[str] | None = None,
) -> pd.DataFrame:
    """The strongest features of each subtype in each omic behind `use_rep`, on its fitting scale.

    `pvalue` and `padj` are NaN: subtypes that were cut from these features would differ even in noise.
    """
    fit = Fit.behind(mdata, use_rep)
    tables = [pd.DataFrame(columns=list(COLUMNS)).astype(COLUMNS)]
    for name in sorted(omics or fit.omics) if n_markers else ():
        omic, (_, kind) = fit.omic(name), fit.read_as(name)
        usable = omic.present & (subtypes.codes >= 0)
        rows = chosen_rows(mdata.obs_names, usable, MOST_SAMPLES, seed, f"The search for markers in {name!r}")
        if not len(rows):
            continue
        omic = omic.take(rows).sorted().loaded()
        members = np.eye(len(subtypes.categories))[subtypes.codes[rows]].T
        contrasts = _contrasts(omic, Scaler.learn(omic, kind), members)
        for subtype, (effect, cohens_d) in zip(subtypes.categories, contrasts, strict=True):
            best = np.argsort(-np.abs(cohens_d), kind="stable")[: min(n_markers, np.isfinite(cohens_d).sum())]
            about = {"subtype": subtype, "omic": name, "feature": omic.features[best]}
            values = {"effect": effect, "cohens_d": cohens_d}
            ranked = {"rank": np.arange(len(best)) + 1} | {key: v[best] for key, v in values.items()}
            tables.append(pd.DataFrame(about | ranked | {"pvalue": np.nan, "padj": np.nan}).astype(COLUMNS))
    table = pd.concat(tables)
    order = subtypes.categories.get_indexer(pd.Index(table["subtype"])).argsort(kind="stable")
    return table.iloc[order].reset_index(drop=True)


def _contrasts(omic: Omic, scaler: Scaler, members: np.ndarray) -> np.ndarray:
    """For each subtype against the rest: each feature's difference in means, and Cohen's d."""
    depth, parts = scaler.scale.depth(omic), []
    for columns, block in omic.by_columns():
        scores = scaler.standardise(block, columns, depth).astype(float)
        seen = ~np.isnan(scores)
        scores[~seen] = 0
        parts.append(np.stack([members @ seen, members @ scores, members @ np.square(scores)]))
    inside = np.concatenate(parts, axis=2)
    n, sums, squares = np.stack([inside, inside.sum(axis=1, keepdims=True) - inside], axis=1)
    n = np.where((n.min(axis=0) >= LEAST_SAMPLES) & (scaler.sd > 0), n, np.nan)
    difference = sums[0] / n[0] - sums[1] / n[1]
    pooled = np.maximum(squares - sums**2 / n, 1e-6).sum(axis=0) / (n.sum(axis=0) - 2)
    return np.stack([difference * scaler.sd, difference / np.sqrt(pooled)], axis=1)
