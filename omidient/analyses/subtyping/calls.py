"""The subtypes of a cohort's samples, with a confidence that knows what each sample lacks."""

import numpy as np
import pandas as pd
from mudata import MuData

from ...cohort import blocks
from ...results import Fit
from ...results.sampling import read_points
from ...stats.kmeans import excess_distances
from .centres import assign

N_DRAWS, DOMINANT = 400, 10


def call_subtypes(mdata: MuData, use_rep: str, table: pd.DataFrame) -> pd.DataFrame:
    """Like `assign`. Confidence is at most the chance that all omics and features give the same call."""
    latent, fit = read_points(mdata, use_rep)[0], Fit.behind(mdata, use_rep)
    calls = assign(latent, table).set_axis(mdata.obs_names)
    if "shortfall" not in fit or use_rep != fit.latents[0]:
        return calls
    centres, codes = centres_in(table), calls["subtype"].cat.codes.to_numpy()
    placement = fit["placement"].set_index("sample").reindex(mdata.obs_names)
    errors = dict(list(fit["shortfall"].groupby("set")))
    draws = np.random.default_rng(0).standard_normal((2, N_DRAWS // 2, latent.shape[1]))
    draws, chances = np.hstack([draws, -draws]), np.ones(len(latent))

    def noise(draw: np.ndarray, error: pd.DataFrame) -> np.ndarray:
        return -2 * draw @ error.filter(like="dim_").to_numpy()[1:] @ centres.T

    nearness = calls["confidence"].to_numpy(copy=True)
    # Lost features cost a share of the whole spread, which is the error of knowing nothing.
    spread = noise(draws[0], errors[0])
    for number, rows in placement.groupby("set").indices.items():
        expected, absent = latent[rows], np.zeros_like(spread)
        if (error := errors.get(number)) is not None:
            expected = error["slope"].iloc[0] * expected + error.filter(like="dim_").to_numpy()[0]
            absent = noise(draws[1], error)
            # The more is unknown, the less the nearness of these few omics to a border adds.
            unknown = min(1, DOMINANT * absent.var(axis=0).sum() / spread.var(axis=0).sum())
            nearness[rows] += unknown * (1 - nearness[rows])
        lost = np.sqrt(placement["lost"].to_numpy()[rows])
        for part in blocks(len(rows), spread.size):
            drawn = (
                excess_distances(expected[part], centres)[:, None] + absent + lost[part, None, None] * spread
            )
            chances[rows[part]] = (drawn.argmin(axis=2) == codes[rows[part], None]).mean(axis=1)
    return calls.assign(confidence=np.minimum(nearness, chances))


def centres_in(table: pd.DataFrame) -> np.ndarray:
    return table[table["resample"] == 0].filter(regex=r"^dim_\d+$").to_numpy(float)
