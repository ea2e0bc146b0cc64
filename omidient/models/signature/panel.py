"""The features that an assay must measure, and their levels, from those features alone."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import pandas as pd

from ...cohort import Cohort, Scaler, Schema
from ...cohort.blanks import Blanks

# An assay of a few genes has no library size, so counts are taken relative to so many steady genes.
N_REFERENCES = 5
CLIP, N_CLIPPINGS = 3, 3


@dataclass(frozen=True)
class Levels:
    """z-scores, standardised again without their outliers and clipped, so that no stray value decides."""

    # Which features are references. They are in no other use.
    reference: np.ndarray
    centre: np.ndarray
    spread: np.ndarray

    @classmethod
    def learn(cls, z: np.ndarray, reference: np.ndarray) -> Self:
        centre, spread = np.zeros(z.shape[1], np.float32), np.ones(z.shape[1], np.float32)
        gaps = np.isnan(z)
        count = np.maximum(len(z) - gaps.sum(axis=0), 1).astype(np.float32)
        for _ in range(N_CLIPPINGS):
            clipped = cls(reference, centre, spread).of(z)
            mean = clipped.sum(axis=0) / count
            variance = np.einsum("ij,ij->j", clipped, clipped) / count - mean**2
            centre, spread = centre + mean * spread, spread * np.sqrt(np.where(variance > 1e-6, variance, 1))
        return cls(reference, centre, spread)

    def of(self, z: np.ndarray) -> np.ndarray:
        """Samples x features; a gap counts as the mean."""
        levels = z - self.centre
        levels /= self.spread
        levels.clip(-CLIP, CLIP, out=levels)
        levels[np.isnan(levels)] = 0
        return levels


def edges_of(schema: Schema) -> np.ndarray:
    """Where each omic starts among all features side by side, and where the last one ends."""
    return np.cumsum([0, *(len(omic.features) for omic in schema.omics.values())])


def steadiest(schema: Schema, z: np.ndarray) -> np.ndarray:
    """The references of each omic of counts, as a mask: of its most abundant quarter, the steadiest."""
    chosen = np.zeros(z.shape[1], bool)
    for start, omic in zip(edges_of(schema), schema.omics.values(), strict=False):
        scaler = omic.scaler
        if scaler.scale.has_depth:
            abundant = np.argsort(-scaler.mean, kind="stable")[: max(1, len(scaler.sd) // 4)]
            logs = pd.DataFrame(z[:, start + abundant] * scaler.sd[abundant])
            # Against the sample's median, since its total follows a few genes and their cell type.
            spreads = logs.sub(logs.median(axis=1), axis=0).std()
            order = abundant[np.lexsort([spreads, logs.isna().sum(), scaler.sd[abundant] == 0])]
            chosen[start + order[:N_REFERENCES]] = True
    return chosen


def with_references(schema: Schema, chosen: np.ndarray, references: np.ndarray) -> np.ndarray:
    """The sorted columns of a panel: those `chosen`, and the references of their omics."""
    omic_of, steady = (
        np.repeat(np.arange(len(schema.omics)), np.diff(edges_of(schema))),
        references.nonzero()[0],
    )
    return np.union1d(chosen, steady[np.isin(omic_of[steady], omic_of[chosen])])


def selected(schema: Schema, cohort: Cohort, columns: np.ndarray) -> Cohort:
    """The cohort of a panel's sorted `columns`, without the omics that it does not use."""
    parts = {name: cohort.omics[name].select(own) for name, own in _by_omic(schema, columns).items()}
    omics = {name: replace(part, present=~np.isnan(part.values).all(axis=1)) for name, part in parts.items()}
    return replace(cohort, omics=omics)


def narrowed(schema: Schema, cohort: Cohort, columns: np.ndarray) -> tuple[Schema, Cohort]:
    """Like `selected`, with the schema that knows only those features."""
    cohort, omics = selected(schema, cohort, columns), {}
    for name, own in _by_omic(schema, columns).items():
        scaler = schema.omics[name].scaler
        if scaler.scale.has_depth:
            scaler = Scaler.learn(cohort.omics[name], scaler.scale.kind, for_model=True)
        else:
            arrays = {part: array[..., own] for part, array in vars(scaler).items() if part != "scale"}
            scaler = replace(scaler, **arrays)
        # A few markers may all be off in a sound sample.
        blanks = Blanks(schema.omics[name].blanks.codes, schema.omics[name].blanks.plausible)
        omics[name] = replace(
            schema.omics[name], features=cohort.omics[name].features.tolist(), scaler=scaler, blanks=blanks
        )
    return replace(schema, omics=omics), cohort


def _by_omic(schema: Schema, columns: np.ndarray) -> dict[str, np.ndarray]:
    edges = edges_of(schema)
    parts = zip(schema.omics, np.split(columns, np.searchsorted(columns, edges[1:-1])), edges, strict=False)
    return {name: own - start for name, own, start in parts if len(own)}


def relative(schema: Schema, z_scores: list[np.ndarray], reference: np.ndarray) -> np.ndarray:
    """A panel's z-scores side by side, its counts relative to its references; NaN where those are lacking.

    The panel's own total follows its most abundant gene. It cancels in log(count) - mean(log(references)).
    """
    parts, masks = [], np.split(reference, edges_of(schema)[1:-1])
    for omic, z, steady in zip(schema.omics.values(), z_scores, masks, strict=True):
        if steady.any():
            logs = z[:, steady] * omic.scaler.sd[steady]
            n_seen = (~np.isnan(logs)).sum(axis=1, keepdims=True).astype(np.float32)
            shift = np.nansum(logs, axis=1, keepdims=True) / np.where(n_seen > 0, n_seen, np.nan)
            z = z - shift / np.where(omic.scaler.sd > 0, omic.scaler.sd, np.inf)
        parts.append(z)
    return np.hstack(parts)
