"""From a MuData to name-aligned arrays, with the checks and scales that every method shares."""

from .align import PerOmic, align, as_names, per_omic
from .annotations import sample_column
from .arrays import Cohort, Omic
from .messages import quoted
from .scaler import Scaler
from .scales import Scale
from .schema import Schema

__all__ = [
    "Cohort",
    "Omic",
    "PerOmic",
    "Scale",
    "Scaler",
    "Schema",
    "align",
    "as_names",
    "per_omic",
    "quoted",
    "sample_column",
]
