"""From a MuData to name-aligned arrays, with the checks and scales that every method shares."""

from .align import PerOmic, align, per_omic
from .annotations import sample_column
from .arrays import Cohort, Omic
from .messages import quoted
from .scales import Scale

__all__ = ["Cohort", "Omic", "PerOmic", "Scale", "align", "per_omic", "quoted", "sample_column"]
