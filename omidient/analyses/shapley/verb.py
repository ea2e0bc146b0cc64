"""Share a latent's agreement with known classes among its parts."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from mudata import MuData

from ...cohort import as_names, quoted
from ...results import DEFAULT_LATENT, Draft, Fit, key_of
from ...results.inputs import Input
from ...results.latent import arrays_of_fit
from ...results.sampling import chosen_rows, classes_of, read_labels, read_points
from ...wording import InputError, NotApplicableError, Words
from .values import MOST_EXACT, shapley_tables

MOST_SAMPLES, MOST_IF_SAMPLED, MOST_PARTS = 3_000, 1_000, 60


def shapley(
    mdata: MuData,
    labels: str,
    *,
    use_rep: str = DEFAULT_LATENT,
    parts: Sequence[str] | None = None,
    random_state: int = 0,
    key_added: str | None = None,
) -> pd.DataFrame:
    """The Shapley value of each sub-latent, for the NMI and the k-NN accuracy against the column `labels`.

    A set of parts is scored side by side, as `evaluate` scores a latent. The values are exact for up to 7
    parts, and beyond that sampled. Of more than 3,000 labelled samples, a random 3,000 are used; with
    more than 7 parts, 1,000.

    Parameters
    ----------
    parts
        The `obsm` arrays to credit. By default those of the fit behind `use_rep`: the shared latent, and each
        omic's own. A sample that lacks an omic stands at that part's mean.

    Returns
    -------
    The `values`: by `part` and `metric`, the `shapley` value, its sampling `se`, and its score `alone`.

    `uns["omidient_shapley"]`, with the key of `use_rep` in place of "omidient", also holds `totals`: a
    metric's values sum to its `whole` less its `baseline`, which is 0 for NMI and chance for accuracy.

    Examples
    --------
    >>> import omidient as om
    >>> mdata = om.datasets.simulate(n_samples=40)
    >>> mdata.obsm["genes"] = mdata["mrna"].X
    >>> values = shapley(mdata, "subtype", use_rep="genes", parts=["genes", "gradients"])
    >>> values.set_index("part").groupby("metric")["shapley"].idxmax().tolist()
    ['genes', 'genes']
    """
    draft = Draft(mdata, "shapley", use_rep, key_added)
    of_fit = arrays_of_fit(mdata, use_rep)[1:]
    keys = list(dict.fromkeys(of_fit if parts is None else as_names(parts)))
    if not 2 <= len(keys) <= MOST_PARTS:
        refusal = NotApplicableError if parts is None else InputError
        cause = f"Shapley values need 2 to {MOST_PARTS} parts, but for {use_rep!r} there are {len(keys)}: "
        raise refusal(cause, quoted(keys) or "none", Words(". Name obsm arrays in parts=.", ".", "."))
    for key in keys:
        Fit.behind(mdata, key).require_unseen([labels])
    known = read_labels(mdata, labels)
    most = MOST_SAMPLES if len(keys) <= MOST_EXACT else MOST_IF_SAMPLED
    rows = chosen_rows(mdata.obs_names, known.known, most, random_state, "The Shapley analysis")
    names = [
        key.removeprefix(f"{use_rep}_") if key.startswith(f"{use_rep}_") else key_of(key) for key in keys
    ]
    arrays = {
        name if names.count(name) == 1 else key: _centred(read_points(mdata, key)[0][rows])
        for name, key in zip(names, keys, strict=True)
    }
    subjects = Fit.behind(mdata, keys[0]).subjects[rows]
    tables = shapley_tables(arrays, classes_of(known, rows).codes.astype(int), subjects, random_state)
    params = {"labels": labels, "parts": keys, "exact": len(keys) <= MOST_EXACT, "n_samples": len(rows)}
    params |= {"random_state": random_state}
    draft.store(params, tables, outcome=[labels], inputs=[Input("latent", key) for key in keys])
    return tables["values"].copy()


def _centred(values: np.ndarray) -> np.ndarray:
    masked = np.ma.masked_invalid(values)
    return (masked - masked.mean(axis=0)).filled(0)
