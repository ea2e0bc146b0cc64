"""Test subtypes in another study."""

import warnings
from collections.abc import Sequence

import numpy as np
import pandas as pd
from mudata import MuData

from ...cohort import as_names, whole_number
from ...cohort.subjects import one_of_each
from ...results import DEFAULT_LATENT, Draft, Fit, Result
from ...results.inputs import Input
from ...results.records import subtype_column
from ...results.sampling import chosen_rows, read_points
from ...stats.pvalues import FDR, adjusted
from ...wording import InputError, NotApplicableError, Option
from ..assignment.reference import Reference, read_reference
from ..assignment.verb import assign_subtypes
from ..subtyping.calls import centres_in
from . import evidence
from .cohesion import in_group_proportions

LEAST_SAMPLES, MOST_SAMPLES, LEAST_MEMBERS = 20, 600, 5
# An omic takes part if so many of the samples have it.
MOSTLY = 0.8
AGREEING_MARKERS = 0.75
# The correlation of two latents of the same patients, even from other omics.
SAME = 0.5
FAILURES = np.array(["too few", "differs", "not apart"])


def validate(
    new: MuData,
    reference: Reference,
    *,
    survival: Sequence[str] | None = None,
    use_rep: str = DEFAULT_LATENT,
    key: str | None = None,
    random_state: int = 0,
    key_added: str | None = None,
) -> pd.DataFrame:
    """Say of each subtype of `reference` whether it replicates in `new`, a study of other patients.

    Call `model.annotate(new)` first, with `harmonise=True` for another platform. The subtypes are assigned
    as by `assign_subtypes`, which describes `reference` and `key`. Of more than 600 samples, a random 600
    are tested, and one of each patient.

    Parameters
    ----------
    survival
        The sample columns of `new` with the time and the event.

    Returns
    -------
    The `summary`, which `uns["omidient_validation"]` holds too. For each `subtype`:

    - `verdict`: "replicates"; "not apart" if it is no more than a slice of this study; "differs" if under
      three quarters of its markers agree; or "too few" for under five samples.
    - `in_group`: the share of its members' five nearest neighbours that are members too, in the study's own
      principal components. `in_group_null`, `pvalue` and `padj` compare that with a study without clusters.
    - `n_markers`, `markers_agreeing`: its markers in this study, and the share that keep their direction.
    - `own_cluster`: its Jaccard index with the most alike of the study's own k-means clusters.
    - With `survival`: `n_events`, their `event_ratio` to those expected, and `survival_pvalue`.
    """
    columns, seed = as_names(survival), whole_number("random_state", random_state, least=0)
    if len(columns) not in (0, 2):
        raise InputError(Option("survival"), f" takes two columns, the time and the event, not {survival!r}.")
    tables, use_rep = read_reference(reference, use_rep, key)
    draft, fit = Draft(new, "validation", use_rep, key_added), Fit.behind(new, use_rep)
    fit.require_unseen(columns)
    founders = _founders(new, reference, centres := centres_in(tables["centres"]), use_rep, key)
    if founders.all():
        raise NotApplicableError("The subtypes were found in these patients. Give another study.")
    if founders.any():
        warnings.warn(f"{founders.sum():,} patients of the reference are left out of the test.", stacklevel=2)
    subtypes = assign_subtypes(new, tables, use_rep=use_rep, key_added=key)["subtype"].mask(founders).array
    present = {name: fit.omic(name).present for name in fit.omics}
    most = max(has.sum() for has in present.values())
    omics = [name for name, has in present.items() if has.sum() >= MOSTLY * most]
    usable = np.all([subtypes.codes >= 0, *(present[name] for name in omics)], axis=0)
    rows = chosen_rows(new.obs_names, usable, MOST_SAMPLES, seed, "Validation")
    # A patient's samples are each other's neighbours, whatever the subtypes are worth.
    rows = rows[one_of_each((subjects := fit.subjects)[rows], seed)]
    if len(rows) < LEAST_SAMPLES:
        raise NotApplicableError(
            f"Validation needs {LEAST_SAMPLES} samples with a subtype, one to a patient, not {len(rows)}."
        )
    rng, codes = np.random.default_rng(seed), subtypes.codes[rows]
    components = evidence.own_components(fit, omics, rows, k := len(centres))
    observed, null, pvalue = in_group_proportions(
        components, read_points(new, use_rep)[0][rows], centres, rng
    )
    jaccard, ari = evidence.own_clusters(components, codes.astype(int), k, rng)
    enough = np.bincount(codes, minlength=k) >= LEAST_MEMBERS
    summary = pd.DataFrame(
        {"in_group": observed, "in_group_null": null, "pvalue": pvalue}, subtypes.categories
    )
    summary = summary.assign(padj=adjusted(np.where(enough, pvalue, np.nan)), own_cluster=jaccard)
    summary[~enough] = np.nan
    markers = tables.get("markers", pd.DataFrame(columns=["omic"]))
    summary = summary.join(evidence.marker_agreement(fit, markers, subtypes))
    if columns:
        summary = summary.join(evidence.survival_by_subtype(new, columns, subtypes, subjects))
    failed = np.array([~enough, summary["markers_agreeing"] < AGREEING_MARKERS, summary["padj"] > FDR])
    summary.insert(0, "verdict", np.where(failed.any(axis=0), FAILURES[failed.argmax(axis=0)], "replicates"))
    summary.insert(0, "n_samples", np.bincount(subtypes.codes[subtypes.codes >= 0], minlength=k))
    summary = summary.reset_index(names="subtype")
    params = {"survival": columns or None, "n_samples": len(rows), "ari": ari, "random_state": seed}
    inputs = [*fit.omic_inputs(fit.omics), Input("column", key or subtype_column(use_rep))]
    draft.store(params, {"summary": summary}, outcome=columns, inputs=inputs)
    return summary.copy()


def _founders(
    new: MuData, reference: Reference, centres: np.ndarray, use_rep: str, key: str | None
) -> np.ndarray:
    """The samples that the subtypes were found in. Studies may share ids, so latents must agree too."""
    if not isinstance(reference, MuData):
        own = Result.find(new, "subtypes", use_rep, key)
        return np.full(new.n_obs, own is not None and np.isin(centres, centres_in(own["centres"])).all())
    shared = new.obs_names.isin(reference.obs_names)
    here, there = (pd.DataFrame(read_points(m, use_rep)[0], m.obs_names) for m in (new, reference))
    here, there = (
        (table - table.mean()).loc[new.obs_names[shared]].fillna(0).to_numpy() for table in (here, there)
    )
    return shared & ((here * there).sum() > SAME * np.linalg.norm(here) * np.linalg.norm(there))
