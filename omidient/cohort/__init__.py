"""From a MuData to name-aligned arrays, with the checks and scales that every method shares."""

from .align import align
from .annotations import (
    UNKNOWN,
    as_classes,
    as_numeric,
    has_column,
    holds_numbers,
    sample_column,
)
from .arrays import Cohort, Omic, blocks
from .covariates import Covariates
from .memory import require_memory
from .messages import quoted
from .options import PerOmic, as_names, number, one_of, per_omic, whole_number
from .outcomes import Outcome, read_outcome
from .scaler import Scaler
from .scales import Scale
from .schema import Schema

__all__ = [
    "UNKNOWN",
    "Cohort",
    "Covariates",
    "Omic",
    "Outcome",
    "PerOmic",
    "Scale",
    "Scaler",
    "Schema",
    "align",
    "as_classes",
    "as_names",
    "as_numeric",
    "blocks",
    "has_column",
    "holds_numbers",
    "number",
    "one_of",
    "per_omic",
    "quoted",
    "read_outcome",
    "require_memory",
    "sample_column",
    "whole_number",
]
