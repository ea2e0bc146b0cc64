"""The subtypes that new patients are held against, wherever they are kept."""

import warnings
from collections.abc import Mapping
from typing import Any, TypeAlias

import pandas as pd
from mudata import MuData

from ...models.contract import Model
from ...models.transfer.subtypes import Subtypes
from ...results import DEFAULT_LATENT, Result, subtypes_in_use
from ...wording import NotApplicableError, Verb, Words

Reference: TypeAlias = MuData | Model | pd.DataFrame | Mapping[str, Any]


def read_reference(reference: Reference, use_rep: str, key: str | None) -> tuple[Mapping[str, Any], str]:
    """Its `centres` and, if it has them, `markers`; and the latent that they are of."""
    if isinstance(reference, MuData):
        # The centres hold for the fit, whichever of its samples and omics are left.
        found = Result.find(reference, "subtypes", use_rep, key) or Result.read(
            reference, "subtypes", use_rep, key
        )
        subtypes_in_use(reference, use_rep, next(iter(found.columns)))
        return found.tables, use_rep
    if isinstance(reference, Model):
        carried: Subtypes | None = reference.subtypes_
        if not carried:
            in_python = Words(", and give that cohort to save as subtypes=.", ".", ".")
            raise NotApplicableError(
                "This model carries no subtypes. Run ", Verb("subtypes"), " first", in_python
            )
        if carried.n_left_out:
            warnings.warn(
                f"The model's file leaves out {carried.n_left_out} of its subtypes, for having under five "
                "patients. A new patient of such a subtype gets the next nearest.",
                stacklevel=3,
            )
        own = f"X_{reference.key}{carried.suffix}"
        return vars(carried), own if use_rep == DEFAULT_LATENT else use_rep
    if isinstance(reference, pd.DataFrame):
        return {"centres": reference}, use_rep
    if isinstance(reference, Mapping) and "centres" in reference:
        return reference, use_rep
    raise TypeError(
        f"reference must be a MuData, a model or a table of centres, not {type(reference).__name__}."
    )
