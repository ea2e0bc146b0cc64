"""Tables of the subtypes: how many, and what marks them."""

import numpy as np
import pandas as pd
from mudata import MuData

from ...plotting.colours import BLUE, GREY, ORANGE
from ...plotting.columns import classes, coloured, feature_rows, ordered
from ...plotting.features import scaled_values, shown_samples, z_scores
from ...results import DEFAULT_LATENT, Fit, Result
from ...wording import Argument, NotApplicableError

MEASURES = {
    "stability": "Stability",
    "null_stability": "Stability without clusters",
    "silhouette": "Silhouette",
}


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

    rows = shown_samples(mdata.obs_names, labels)
    scores = np.empty((len(best), len(rows)))
    for omic, places in best.groupby("omic", observed=True).indices.items():
        scores[places] = z_scores(scaled_values(fit, str(omic), best["feature"].iloc[places], rows)).T
    samples = pd.DataFrame({"subtype": labels[rows], "position": range(len(rows))})
    table = best.assign(row=feature_rows(best))[["marker_of", "row", "omic", "feature"]].merge(
        samples, "cross"
    )
    return coloured(table.assign(z=scores.ravel()), "subtype", colours)
