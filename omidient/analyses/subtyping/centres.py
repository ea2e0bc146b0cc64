"""The table of centres, which is all that it takes to give a sample its subtype."""

import warnings

import numpy as np
import pandas as pd
from scipy.linalg import orth
from scipy.special import softmax

from ...cohort import blocks, quoted
from ...stats.kmeans import excess_distances, nearest
from .stability import Candidate

COLUMNS = ["resample", "subtype", "radius", "spread"]
FAR = 2
# The prior odds that the omics of a sample say nothing of its subtype.
NO_EVIDENCE = 0.02


def centre_table(points: np.ndarray, found: Candidate) -> pd.DataFrame:
    """A row for each subtype, first as found (`resample` 0) and then as each resample has it."""
    n_sets, k, width = found.centres.shape
    residuals = points - found.centres[0, found.labels]
    least = 1e-12 * points.var(axis=0).sum()
    # Only scatter along the lines between centres can carry a sample over a border.
    between = orth((found.centres[0, 1:] - found.centres[0, 0]).T)
    squared = np.square(residuals).sum(axis=1)
    # As if each had one more, typical, member: a subtype of one has no radius of its own.
    radius = (np.bincount(found.labels, squared, k) + squared.mean()) / (
        np.bincount(found.labels, None, k) + 1
    )
    about = {
        "resample": np.repeat(np.arange(n_sets), k),
        "subtype": [f"S{number + 1}" for number in range(k)] * n_sets,
        "share": np.tile(found.sizes / len(points), n_sets),
        "radius": np.tile(np.sqrt(radius + least), n_sets),
        "spread": np.sqrt(np.square(residuals @ between).mean() + least),
    }
    coordinates = {f"dim_{i + 1}": values for i, values in enumerate(found.centres.reshape(-1, width).T)}
    return pd.DataFrame(about | coordinates)


def assign(latent: np.ndarray, table: pd.DataFrame) -> pd.DataFrame:
    """Each row's nearest `subtype`, `confidence` and `distance` in radii; missing for a row with NaN."""
    own, centres = _read(table, latent.shape[1])
    origin, placed = centres[0].mean(axis=0), np.flatnonzero(~np.isnan(latent).any(axis=1))
    codes, (confidence, distance) = np.full(len(latent), -1), np.full((2, len(latent)), np.nan)
    for block in blocks(len(placed), centres.size):
        rows = placed[block]
        codes[rows] = closest = nearest(latent[rows] - origin, centres[0] - origin)
        chances = _chances(latent[rows] - origin, centres - origin, own)
        confidence[rows] = chances[np.arange(len(rows)), closest]
        gaps = np.linalg.norm(latent[rows] - centres[0, closest], axis=1)
        distance[rows] = gaps / own["radius"].to_numpy()[closest]
    if len(placed) and (typical := np.nanmedian(distance)) > FAR:
        warnings.warn(
            f"These samples typically lie {typical:.1f} times as far from their subtype's centre as its "
            "members did. They may lack omics, or the subtypes and this latent may not be of the same fit.",
            stacklevel=3,
        )
    subtypes = pd.Categorical.from_codes(codes, pd.Index(own["subtype"].to_numpy(str), dtype=object))
    return pd.DataFrame({"subtype": subtypes, "confidence": confidence, "distance": distance})


def _chances(points: np.ndarray, centres: np.ndarray, own: pd.DataFrame) -> np.ndarray:
    """Each subtype's probability (samples x k), under equal Gaussians and averaged over the resamples.

    A sample with little evidence lies near the cohort's mean, where a slight lean would pass for certainty.
    One more Gaussian stands there, and what it takes is shared equally among the subtypes.
    """
    k, scale = len(own), -0.5 / own["spread"].iloc[0] ** 2
    logits = scale * excess_distances(points, centres[1:])
    # Tables of release 0.2.0 have no shares.
    if "share" not in own:
        return softmax(logits, axis=2).mean(axis=0)
    middle = own["share"].to_numpy() @ centres[1:]
    unplaced = scale * excess_distances(points, middle[:, None]) + np.log(k * NO_EVIDENCE)
    chances = softmax(np.concatenate([logits, unplaced], axis=2), axis=2).mean(axis=0)
    return chances[:, :k] + chances[:, k:] / k


def _read(table: pd.DataFrame, width: int) -> tuple[pd.DataFrame, np.ndarray]:
    remedy = "Pass the whole 'centres' table that was stored with the subtypes."
    if absent := [column for column in COLUMNS if column not in table]:
        raise ValueError(f"The table of centres lacks the columns {quoted(absent)}. {remedy}")
    coordinates = table.filter(regex=r"^dim_\d+$")
    if coordinates.shape[1] != width:
        raise ValueError(
            f"The subtypes were found in {coordinates.shape[1]} dimensions, but this latent has {width}. "
            "Place the samples with the model that the subtypes came from."
        )
    own = table[table["resample"] == 0]
    grid = pd.MultiIndex.from_product([range(max(2, table["resample"].nunique())), own["subtype"]])
    coordinates.index = pd.MultiIndex.from_frame(table[["resample", "subtype"]])
    centres = coordinates.reindex(grid, columns=[f"dim_{i + 1}" for i in range(width)]).to_numpy(float)
    if len(own) < 2 or len(centres) != len(table) or np.isnan(centres).any():
        raise ValueError(f"The table of centres is incomplete. {remedy}")
    return own, centres.reshape(-1, len(own), width)
