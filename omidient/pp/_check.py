"""What a fit would make of a cohort, found without training."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np
import pandas as pd
from mudata import MuData
from scipy import sparse

from ..cohort import Omic, PerOmic, Scaler, checks, per_omic
from ..cohort.blanks import MissingOption, blanks_table
from ..cohort.overlap import describe_overlap, overlap
from ..cohort.reading import read_cohort
from ..cohort.schema import MOST_SAMPLES
from ..cohort.subjects import SubjectOption, require_enough_subjects
from ..results.notes import orientations
from ..wording import message_of


@dataclass(frozen=True, repr=False)
class Overview:
    """A row for each omic, a row for each combination of omics, and what would stop a fit."""

    omics: pd.DataFrame
    overlap: pd.DataFrame
    problems: list[str]
    notes: list[str] = field(default_factory=list)

    def __repr__(self) -> str:
        formats: dict = {"missing": "{:.1%}".format, "low": "{:.4g}".format, "high": "{:.4g}".format}
        verdict = [f"Problem: {problem}" for problem in self.problems] or [
            "Nothing stands in the way of a fit."
        ]
        # The notes tell of these.
        omics = self.omics.drop(columns=["missing_codes", "n_coded", "n_failed"]).to_string(
            index=False, formatters=formats
        )
        return "\n".join([omics, "", describe_overlap(self.overlap), *self.notes, *verdict])


def check(
    mdata: MuData,
    *,
    omics: Sequence[str] | None = None,
    layer: PerOmic = None,
    scale: PerOmic = None,
    missing: MissingOption = None,
    subject: SubjectOption = None,
) -> Overview:
    """Describe a cohort as a fit with these options would see it. `mdata` is only read.

    Returns
    -------
    An object that prints well, and holds:

    - `omics`: `omic`, `n_samples`, `n_features`, `orientation` (if `om.read_omics` read it), `scale`, the
      `low` and `high` value, the share `missing` among its samples' values, and `n_constant` features;
      the `missing_codes`, the `n_coded` values that they make missing, and `n_failed` assays.
    - `overlap`: `omics`, a combination, and the `n_samples` that have just those.
    - `problems`: the errors that a fit would raise about these values.
    - `notes`: what a fit would decide unasked about missing codes, failed assays and subjects.

    >>> import omidient as om
    >>> check(om.datasets.brca()).problems
    []
    """
    reading = read_cohort(mdata, omics=omics, layer=layer, missing=missing, subject=subject)
    cohort = reading.cohort
    kinds = per_omic(scale, list(mdata.mod), "scale")
    judged, rows, problems = cohort.at_most(MOST_SAMPLES, seed=0), [], []
    try:
        checks.require_fittable(cohort)
        require_enough_subjects(reading.subjects)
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
    table = pd.DataFrame(rows, columns=columns).join(blanks_table(cohort), on="omic")
    if read := orientations(mdata):
        table.insert(3, "orientation", table["omic"].map(read))
    return Overview(table, overlap(cohort), problems, [*reading.notes])


def _missing(omic: Omic) -> float:
    measured = omic.take(omic.present)
    gaps = sum(
        np.isnan(part.data if sparse.issparse(part) else part).sum() for _, part in measured.stored_rows()
    )
    return gaps / np.prod(measured.shape) if omic.present.any() else 1.0
