"""What a fit would make of a cohort, found without training."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
from mudata import MuData
from scipy import sparse

from ..cohort import Omic, PerOmic, Scaler, align, checks, per_omic
from ..cohort.overlap import describe_overlap, overlap
from ..cohort.schema import MOST_SAMPLES
from ..results.notes import orientations
from ..wording import message_of


@dataclass(frozen=True, repr=False)
class Overview:
    """A row for each omic, a row for each combination of omics, and what would stop a fit."""

    omics: pd.DataFrame
    overlap: pd.DataFrame
    problems: list[str]

    def __repr__(self) -> str:
        formats: dict = {"missing": "{:.1%}".format, "low": "{:.4g}".format, "high": "{:.4g}".format}
        verdict = [f"Problem: {problem}" for problem in self.problems] or [
            "Nothing stands in the way of a fit."
        ]
        omics = self.omics.to_string(index=False, formatters=formats)
        return "\n".join([omics, "", describe_overlap(self.overlap), *verdict])


def check(
    mdata: MuData, *, omics: Sequence[str] | None = None, layer: PerOmic = None, scale: PerOmic = None
) -> Overview:
    """Describe a cohort as a fit with these `omics`, `layer` and `scale` would see it. `mdata` is only read.

    Returns
    -------
    An object that prints well, and holds:

    - `omics`: `omic`, `n_samples`, `n_features`, `orientation` (if `om.read_omics` read it), `scale`, the
      `low` and `high` value, the share `missing` among its samples' values, and `n_constant` features.
    - `overlap`: `omics`, a combination, and the `n_samples` that have just those.
    - `problems`: the errors that a fit would raise about these values.

    >>> import omidient as om
    >>> check(om.datasets.brca()).problems
    []
    """
    cohort = align(mdata, omics=omics, layer=layer)
    kinds = per_omic(scale, list(mdata.mod), "scale")
    judged, rows, problems = cohort.at_most(MOST_SAMPLES, seed=0), [], []
    try:
        checks.require_fittable(cohort)
    except ValueError as error:
        problems.append(message_of(error))
    for name, omic in cohort.omics.items():
        part = judged.omics[name].loaded()
        scaler = Scaler.learn(part, kinds[name])
        try:
            scaler.scale.check(name, part, judged.samples)
            checks.require_variation(name, scaler.sd)
        except ValueError as error:
            problems.append(message_of(error))
        shape = int(omic.present.sum()), len(omic.features)
        rows.append((name, *shape, scaler.scale.kind, *omic.extremes, _missing(omic), (scaler.sd == 0).sum()))
    columns = ["omic", "n_samples", "n_features", "scale", "low", "high", "missing", "n_constant"]
    table = pd.DataFrame(rows, columns=columns)
    if read := orientations(mdata):
        table.insert(3, "orientation", table["omic"].map(read))
    return Overview(table, overlap(cohort), problems)


def _missing(omic: Omic) -> float:
    measured = omic.take(omic.present)
    gaps = sum(
        np.isnan(part.data if sparse.issparse(part) else part).sum() for _, part in measured.stored_rows()
    )
    return gaps / np.prod(measured.shape) if omic.present.any() else 1.0
