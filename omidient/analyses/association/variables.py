"""Clinical variables, each with the type that decides its test."""

import logging
from collections.abc import Sequence
from contextlib import suppress
from typing import NamedTuple

import pandas as pd
from mudata import MuData

from ...cohort import Outcome, holds_numbers, read_outcome, sample_column
from ...results import Result
from ...results.sampling import read_labels
from ...wording import NotApplicableError

Variables = str | Sequence[str | Sequence[str]]


class Variable(NamedTuple):
    type: str
    outcome: Outcome

    @property
    def name(self) -> str:
        return ", ".join(self.outcome.columns)


def read_variables(mdata: MuData, variables: Variables, survival: Sequence[str]) -> list[Variable]:
    if isinstance(variables, tuple) and len(variables) == 2 and all(isinstance(v, str) for v in variables):
        raise ValueError(
            f"{variables!r} may be two variables or one survival pair. "
            f"Write {list(variables)!r} for two, or {[variables]!r} for survival."
        )
    read = [_read(mdata, columns) for columns in ([variables] if isinstance(variables, str) else variables)]
    try:
        read += [_read(mdata, survival)] if survival else []
    except NotApplicableError as error:
        if not read:
            raise
        logging.getLogger("omidient").info("Survival is not tested. %s", error)
    if not read:
        raise NotApplicableError("Name at least one sample column to test against.")
    return list({variable.name: variable for variable in read}.values())


def testable_columns(mdata: MuData) -> list[str]:
    """The sample columns that vary, are no ids, and were not themselves derived from a latent."""
    derived = {column for result in Result.all(mdata) for column in result.columns}
    # mudata 0.3 copies an omic's own columns to `obs` as "omic:column"; 0.4 does not.
    own = [c for omic, adata in mdata.mod.items() for c in adata.obs if f"{omic}:{c}" not in mdata.obs]
    columns = []
    for column in pd.Index([*mdata.obs, *own]).difference(list(derived), sort=False):
        with suppress(ValueError):
            columns.append(_read(mdata, column).name)
    return columns


def _read(mdata: MuData, columns: str | Sequence[str]) -> Variable:
    if not isinstance(columns, str):
        return Variable("survival", read_outcome(mdata, columns, "survival"))
    column = sample_column(mdata, columns)
    if holds_numbers(column):
        return Variable("numeric", read_outcome(mdata, columns, "continuous"))
    if getattr(column.dtype, "ordered", False):
        return Variable("ordered", read_outcome(mdata, columns, "classes"))
    return Variable("nominal", read_labels(mdata, columns))
