"""Find subtypes in a latent."""

import logging
import warnings

import numpy as np
import pandas as pd
from mudata import MuData

from ...cohort import whole_number
from ...cohort.subjects import one_of_each
from ...results import DEFAULT_LATENT, Draft, Fit, subtype_column
from ...results.sampling import chosen_rows, read_points
from ...wording import Message, NotApplicableError, Verb
from .calls import call_subtypes
from .founders import spread_choice
from .markers import find_markers
from .refits import refitted_latents
from .search import BARE, search
from .stability import SEED
from .verdicts import DISTINCT

log = logging.getLogger("omidient")

# About so many samples define the subtypes, picked from a random choice of at most so many.
MOST_SAMPLES, MOST_CONSIDERED = 2_000, 50_000
CONFIDENCE = "_confidence"


def subtypes(
    mdata: MuData,
    k: int | None = None,
    *,
    use_rep: str = DEFAULT_LATENT,
    max_k: int = 15,
    n_markers: int = 50,
    random_state: int = 0,
    key_added: str | None = None,
) -> pd.DataFrame:
    """Cluster `obsm[use_rep]` into subtypes, named S1, S2, ... from the largest down.

    Sex, outliers and which omics a sample has do not shape the subtypes. Of more than 2,000 samples about
    2,000 define them, and one of each patient. All are assigned.

    Parameters
    ----------
    k
        The number of subtypes. By default it is chosen, from 2 to `max_k`, by how well the subtypes recur
        and stand apart. No clinical column is read. If no cluster stands apart, a warning says so.
    n_markers
        How many marker features to keep for each subtype in each omic.
    random_state
        Picks the samples for the markers of a very large cohort. The subtypes do not depend on it.
    key_added
        The name of the column and of the entry in `uns`, for subtypes that are to stand beside others.

    Returns
    -------
    The `summary`: each `subtype` with its `n_samples`, `share`, mean `confidence`, `stability`, `overlap`
    with its neighbours, and `verdict`: "distinct", "indistinct", "unstable" or "too small".

    Writes, with the key of `use_rep` in place of "omidient":

    - `obs["omidient_subtype"]` and `obs["omidient_subtype_confidence"]`.
    - `uns["omidient_subtypes"]`: `params` (with `k` and `structure`), `summary`, the `evidence` for each k,
      `markers`, and the `centres` that `assign_subtypes` needs.

    Examples
    --------
    >>> import omidient as om
    >>> mdata = om.datasets.simulate(n_samples=60, subtypes=3, private_factors=())
    >>> mdata.obsm["X_genes"] = mdata["mrna"].X[:, :100]
    >>> subtypes(mdata, use_rep="X_genes")["subtype"].tolist()
    ['S1', 'S2', 'S3']
    """
    draft = Draft(mdata, "subtypes", use_rep, key_added)
    column = draft.column(subtype_column(use_rep), CONFIDENCE)
    given = 0 if k is None else whole_number("k", k, least=2)
    max_k, n_markers = whole_number("max_k", max_k, least=2), whole_number("n_markers", n_markers, least=0)
    seed = whole_number("random_state", random_state, least=0)
    latent, placed = read_points(mdata, use_rep)
    rows = chosen_rows(mdata.obs_names, placed, MOST_CONSIDERED, SEED, "Subtyping")
    # A patient's samples would recur together in any resample, and pass for a dense subtype.
    rows = rows[one_of_each((fit := Fit.behind(mdata, use_rep)).subjects[rows], SEED)]
    rows = rows[spread_choice(latent[rows], MOST_SAMPLES)]
    points = latent[rows]
    n_distinct = len(np.unique(points, axis=0))
    if len(points) < BARE * (least := max(given, 2)) or n_distinct < least:
        raise (ValueError if given else NotApplicableError)(
            f"{least} subtypes need {BARE * least} samples, but {use_rep!r} has {len(points)} without "
            f"gaps, {n_distinct} of them different. Ask for fewer subtypes, or use another latent."
        )
    omics = {name: (fit.omic(name).take(rows), fit.read_as(name)[1]) for name in fit.omics}
    refits = refitted_latents(mdata, use_rep, rows)
    found = search(points, omics, refits, given or None, max_k, fitted=bool(fit.method))
    assigned = call_subtypes(mdata, use_rep, found.centres)
    members = assigned.groupby("subtype", observed=False)["confidence"]
    sizes = members.size().to_numpy()
    summary = found.judged.assign(
        subtype=members.size().index.astype(str),
        n_samples=sizes,
        share=sizes / placed.sum(),
        confidence=members.mean().to_numpy(),
    )[["subtype", "n_samples", "share", "stability", "confidence", "overlap", "verdict"]]
    tables = {
        "summary": summary,
        "evidence": found.evidence,
        "markers": find_markers(mdata, use_rep, assigned["subtype"].array, n_markers, seed),
        "centres": found.centres,
    }
    options = {"k_given": bool(given), "max_k": max_k, "n_markers": n_markers, "random_state": seed}
    draft.store(
        found.params | options,
        tables,
        inputs=fit.omic_inputs(fit.omics),
        obs=subtype_columns(assigned, column),
    )
    _announce(summary, found.params | options, placed.sum(), use_rep)
    return summary.copy()


def _announce(summary: pd.DataFrame, params: dict[str, int | bool], n_placed: int, use_rep: str) -> None:
    if params["sex_ignored"]:
        log.info(f"{use_rep!r} parts the sexes. The subtypes ignore that.")
    if (n_defining := params["n_samples"]) < n_placed:
        log.info(f"{n_defining:,} of {n_placed:,} samples define the subtypes, and all are assigned.")
    k = params["k"]
    doubt = f"No cluster stands apart in {use_rep!r}, so these {k} subtypes may be slices of a continuum."
    if params["structure"]:
        log.info(f"{k} subtypes in {use_rep!r}, {(summary['verdict'] == DISTINCT).sum()} of them distinct.")
    elif params["k_given"]:
        log.info(doubt)
    else:
        remedy = Message(f"{doubt} Test the dimensions themselves with ", Verb("associate"), ".")
        warnings.warn(remedy, stacklevel=3)


def subtype_columns(assigned: pd.DataFrame, name: str) -> dict:
    return {name: assigned["subtype"].array, name + CONFIDENCE: assigned["confidence"].to_numpy()}
