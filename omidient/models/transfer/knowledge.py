"""What a model keeps in order to judge new patients, and its use."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd
from mudata import MuData

from ...cohort import Cohort, Omic, PerOmic, Schema
from ...wording import HARMONISE, InputError
from .expectation import Expectation
from .harmonise import harmonised
from .screening import Screening
from .shortfall import LEAST_SAMPLES, Shortfall, spaced

MOST_SAMPLES, MOST_VALUES = 500, 30_000_000
# Smaller losses than this leave every call as it is.
SLIGHT_LOSS = 1e-4


@dataclass(frozen=True)
class Placement:
    """New patients, matched to the model."""

    cohort: Cohort
    screening: Screening
    # A row for each omic that was harmonised.
    carried: pd.DataFrame

    @property
    def withheld(self) -> pd.Series:
        """The reason of each sample that does not fit."""
        reasons = pd.Series(self.screening.reasons, self.cohort.samples)
        return reasons[reasons != ""]

    def withhold(self, predictions: pd.DataFrame) -> pd.DataFrame:
        """If any sample does not fit, its row is emptied and a column `reason` says why."""
        reasons = pd.Series(self.screening.reasons, predictions.index)
        return (
            predictions.where(reasons == "", axis=0).assign(reason=reasons) if reasons.any() else predictions
        )


@dataclass(frozen=True)
class Knowledge:
    """Empty in model files before format 3."""

    # Calls such as mutations are too sparse to be judged, and have none.
    expected: dict[str, Expectation]
    shortfall: Shortfall | None

    @classmethod
    def learn(
        cls,
        schema: Schema,
        cohort: Cohort,
        embed: Callable[[Cohort], np.ndarray],
        rows: dict[str, np.ndarray],
    ) -> Self:
        expected = {}
        for name, omic in cohort.omics.items():
            scaler, most = schema.omics[name].scaler, min(MOST_SAMPLES, MOST_VALUES // omic.shape[1])
            if scaler.scale.kind != "binary" and omic.present.sum() >= LEAST_SAMPLES and scaler.sd.any():
                some = cohort.take(spaced(np.flatnonzero(omic.present), max(most, 50)))
                expected[name] = Expectation.learn(some.omics[name], scaler, rows.get(name), some.subjects)
        return cls(expected, Shortfall.learn(cohort, embed))

    def place(
        self,
        schema: Schema,
        mdata: MuData,
        layer: PerOmic,
        *,
        harmonise: bool,
        batches: bool,
        judged: bool,
        empty: bool,
    ) -> Placement:
        carried: list[dict] = []

        def carry(name: str, given: Omic) -> Omic:
            if name not in self.expected and schema.omics[name].scaler.scale.kind != "binary":
                cause = f"is from before release 0.3, or had under {LEAST_SAMPLES} samples of {name!r}"
                raise InputError(HARMONISE, f" needs more than this model holds: it {cause}. Fit it again.")
            omic, about = harmonised(
                name, given, mdata.obs_names, schema.omics[name], self.expected.get(name)
            )
            carried.append({"omic": name, **about})
            return omic

        cohort = schema.match(
            mdata,
            layer,
            batches=batches and not harmonise,
            carry=carry if harmonise else None,
            empty=empty,
            own=not judged,
        )
        screening = Screening.of(schema, self.expected, cohort, judged=judged, harmonised=harmonise)
        return Placement(cohort, screening, pd.DataFrame(carried))

    def tables(self, placement: Placement) -> dict[str, pd.DataFrame]:
        """What a fit's record says of samples that do not fit or lack something; nothing if none does."""
        reasons, shares = placement.screening.reasons, placement.screening.shares
        tables = {"harmonised": placement.carried} if len(placement.carried) else {}
        sets, lost = (
            self.shortfall.of(shares) if self.shortfall else (np.full(len(reasons), -1), 0 * shares[:, 0])
        )
        partial = (sets >= 0) | (lost > SLIGHT_LOSS)
        if self.shortfall and partial.any():
            tables["shortfall"] = self.shortfall.table(sets)
        table = pd.DataFrame(
            {"sample": placement.cohort.samples, "reason": reasons, "set": sets, "lost": lost}
        )
        # With all samples listed, one that was renamed cannot pass for one that fits.
        if (listed := partial | reasons.astype(bool).any()).any():
            tables["placement"] = table[listed].reset_index(drop=True)
        return tables
