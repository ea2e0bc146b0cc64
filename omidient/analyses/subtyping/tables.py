"""Tables of the subtypes: how many, and what marks them."""

import numpy as np
import pandas as pd
from mudata import MuData

from ...cohort import Scale
from ...plotting.colours import BLUE, GREY, ORANGE
from ...plotting.columns import classes, coloured, feature_rows, ordered
from ...results import DEFAULT_LATENT, Fit, Result
from ...wording import Argument, NotApplicableError

MEASURES = {
    "stability": "Stability",
    "null_stability": "Stability without clusters",
    "silhouette": "Silhouette",
}
MAX_COLUMNS, FEWEST_COLUMNS = 400, 8


def choice_of_k(mdata: MuData, *, use_rep: str = DEFAULT_LATENT, key: str | None = None) -> pd.DataFrame:
    """Columns: `k`, `measure`, `value`, `chosen`, `colour`."""
    evidence = Result.read(mdata, "subtypes", use_rep, key)["evidence"].rename(columns=MEASURES)
    table = evidence.melt(["k", "chosen"], list(MEASURES.values()), "measure")
    colours = dict(zip(MEASURES.values(), [BLUE, GREY, ORANGE], strict=True))
    return coloured(ordered(table[["k", "measure", "value", "chosen"]], "measure"), "measure", colours)


def markers(
    mdata: MuData, *, n_markers: int = 8, use_rep: str = DEFAULT_LATENT, key: str | None = None
) -> pd.DataFrame:
    """Each subtype's strongest markers, as z-scores of at most 400 samples in order of subtype.

    Columns: `marker_of`, `row`, `omic`, `feature`, `subtype`, `position`, `z`, `colour`.
    """
    result = Result.read(mdata, "subtypes", use_rep, key)
    found, fit = result["markers"], Fit.behind(mdata, result.use_rep)
    labels, colours = classes(mdata, next(iter(result.columns)), result.use_rep)
    # A feature stands once, under the subtype that it marks best.
    best = found.sort_values("cohens_d", key=np.abs, ascending=False, kind="stable")
    best = best.drop_duplicates(["omic", "feature"]).groupby("subtype", observed=True).head(n_markers)
    best = best.assign(marker_of=pd.Categorical(best["subtype"], labels.categories), up=best["cohens_d"] > 0)
    best = best.sort_values(["marker_of", "up"], ascending=[True, False])
    if best.empty:
        raise NotApplicableError("There are no markers to show with ", Argument("n_markers", n_markers), ".")

    rows = _columns(labels)
    scores = np.empty((len(best), len(rows)))
    for omic, places in best.groupby("omic", observed=True).indices.items():
        scores[places] = _z_scores(fit, str(omic), rows, best["feature"].iloc[places]).T
    samples = pd.DataFrame({"subtype": labels[rows], "position": range(len(rows))})
    table = best.assign(row=feature_rows(best))[["marker_of", "row", "omic", "feature"]].merge(
        samples, "cross"
    )
    return coloured(table.assign(z=scores.ravel()), "subtype", colours)


def _columns(labels: pd.Categorical) -> np.ndarray:
    """Samples in order of subtype: of too many, a few of each subtype and the rest in proportion."""
    codes = pd.Series(labels.codes)[labels.notna()].sample(frac=1, random_state=0)
    by_subtype = codes.groupby(codes)
    turn = (by_subtype.cumcount() - FEWEST_COLUMNS) / by_subtype.transform("size")
    return codes[turn.nsmallest(MAX_COLUMNS).index].sort_index().sort_values(kind="stable").index.to_numpy()


def _z_scores(fit: Fit, omic: str, rows: np.ndarray, features: pd.Series) -> np.ndarray:
    measured = fit.omic(omic).take(rows).loaded()
    scale = Scale.learn(measured, fit.read_as(omic)[1])
    columns = measured.features.get_indexer(pd.Index(features))
    values = pd.DataFrame(scale.apply(measured.select(columns).values, scale.depth(measured)), dtype=float)
    return ((values - values.mean()) / values.std().replace(0, 1)).to_numpy()
