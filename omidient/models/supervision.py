"""Which outcome shaped a model's latent, and in which samples. Those are known by digest, never by id."""

import logging
from dataclasses import dataclass
from typing import Self

import numpy as np

from ..cohort import Cohort, Schema
from ..cohort.fingerprints import row_digests

# Where more rows than this repeat another, as mutation calls may, a new patient could match one by chance.
MOST_REPEATED = 0.02


@dataclass(frozen=True)
class Supervision:
    outcome: list[str]
    # The digests of the training rows of each omic that tells patients apart. None before model format 3,
    # and in the file of a signature of a few features.
    digests: dict[str, np.ndarray] | None

    @classmethod
    def of(cls, outcome: list[str], *cohorts: Cohort) -> Self:
        distinct, repeated = {}, {}
        for name in cohorts[0].omics:
            rows = np.concatenate([row_digests(c.omics[name])[c.omics[name].present] for c in cohorts])
            distinct[name] = np.unique(rows)
            repeated[name] = 1 - len(distinct[name]) / len(rows)
        most = max(MOST_REPEATED, min(repeated.values()))
        return cls(outcome, {name: rows for name, rows in distinct.items() if repeated[name] <= most})

    def trained_on(self, schema: Schema, cohort: Cohort) -> list[str]:
        """The samples of a matched cohort that the model learnt from, under whatever ids."""
        if self.digests is None:
            return list(cohort.samples) if _has_the_training_mean(schema, cohort) else []
        matches = [np.isin(row_digests(cohort.omics[name]), rows) for name, rows in self.digests.items()]
        return list(cohort.samples[np.any(matches, axis=0)])


def _has_the_training_mean(schema: Schema, cohort: Cohort) -> bool:
    """Whether a cohort is mostly the training one.

    A feature's mean z-score has the variance 1/m + 1/n over m new samples, and 1/m - 1/n over m of the n.
    """
    logging.getLogger("omidient").info(
        "This model can recognise its training cohort, but not a few of its samples."
    )
    totals = [np.zeros((2, len(omic.features))) for omic in cohort.omics.values()]
    for z_scores in schema.in_blocks(cohort):
        for total, z in zip(totals, z_scores, strict=True):
            total += np.nansum(z, axis=0), (z == z).sum(axis=0)
    ratios = []
    for (sums, counts), omic in zip(totals, schema.omics.values(), strict=True):
        used = (counts > 0) & (omic.scaler.sd > 0)
        ratios.append((sums[used] / counts[used]) ** 2 / (1 / counts[used] + 1 / omic.n_samples))
    return bool(np.concatenate(ratios).mean() < 0.2)
