"""Give new patients a subtype, or the reason why they have none."""

import numpy as np
import pandas as pd
from mudata import MuData

from ...results import DEFAULT_LATENT, Draft, Fit, subtype_column
from ...results.inputs import SAMPLES
from ..subtyping.calls import call_subtypes
from ..subtyping.verb import CONFIDENCE, subtype_columns
from .reference import Reference, read_reference


def assign_subtypes(
    new: MuData,
    reference: Reference,
    *,
    use_rep: str = DEFAULT_LATENT,
    key: str | None = None,
    key_added: str | None = None,
) -> pd.DataFrame:
    """Give each sample of `new` the nearest of the subtypes that were found in `reference`.

    Call `model.annotate(new)` first, with the model that placed the reference. A patient whose omics do not
    fit the model gets no subtype.

    Parameters
    ----------
    reference
        The cohort that `subtypes` ran on, its table `uns["omidient_subtypes"]["centres"]`, or a model that
        carries subtypes.
    key, key_added
        The `key_added` of the reference's subtypes, and the name to write them under; by default the same.

    Returns
    -------
    By sample: `subtype`; `confidence`, which allows for the omics and features that it lacks; `distance` to
    the centre, which is about 1 for a typical member; and the `reason` why it has no subtype, if so.
    The first two are also written to `new.obs`, as `subtypes` writes them.
    """
    tables, use_rep = read_reference(reference, use_rep, key)
    draft = Draft(new, "assign_subtypes", use_rep, key if key_added is None else key_added)
    column = draft.column(subtype_column(use_rep), CONFIDENCE)
    calls, reasons = call_subtypes(new, use_rep, tables["centres"]), _reasons(new, use_rep)
    reasons = reasons.mask((reasons == "") & calls["subtype"].isna(), "it has no place in the latent")
    calls = calls.where(reasons == "", axis=0).assign(reason=reasons)
    counts = calls.groupby("subtype", observed=False)["confidence"].agg(n_samples="size", confidence="mean")
    counts.insert(1, "share", counts["n_samples"] / len(calls))
    stored = {"summary": counts.reset_index().astype({"subtype": str}), "centres": tables["centres"].copy()}
    if len(withheld := reasons[reasons != ""]):
        stored["withheld"] = pd.DataFrame({"sample": withheld.index, "reason": withheld.to_numpy()})
    draft.store({}, stored, obs=subtype_columns(calls, column))
    return calls


def _reasons(new: MuData, use_rep: str) -> pd.Series:
    fit = Fit.behind(new, use_rep).origin
    if "placement" not in fit or not np.any(fit["placement"]["reason"] != ""):
        return pd.Series("", new.obs_names, dtype=object)
    reasons = fit["placement"].set_index("sample")["reason"].astype(object).reindex(new.obs_names)
    if reasons.isna().any():
        raise fit.outdated([SAMPLES])
    return reasons
