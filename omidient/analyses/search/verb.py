"""Choosing the number of groups, the rate and the decay on held-out data."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from mudata import MuData

from ...cohort import per_omic
from ...cohort.subjects import SUBJECT_COLUMN
from ...models.omidient.model import Omidient
from ...models.tuning import candidates, try_candidates
from ...results import Draft
from ...results.inputs import omic_inputs
from ..holdout import split
from .score import held_out_score, set_features_aside

STEPS = np.array([1, 0.5, 2])


def search(
    mdata: MuData,
    model: Omidient | None = None,
    *,
    n_groups: int | Sequence[int] | None = None,
    rate: float | Sequence[float] | None = None,
    decay: float | Sequence[float] | None = None,
    test_share: float = 0.2,
    random_state: int = 0,
    key_added: str | None = None,
) -> pd.DataFrame:
    """Fit every combination of the options, and score each without labels. No final model is fitted.

    Some patients and a fifth of the features are kept from the fits. A candidate's `score` is how well its
    joint latent predicts those features in those patients: R2, averaged over omics. It means the same for
    any options and recipe. Of more than 5,000 samples a random 5,000 are used, and at most 300 are tested.
    The fits are independent jobs: see :func:`omidient.parallel`.

    Parameters
    ----------
    model
        Gives the other options; by default `om.Omidient()`. It is left as it is.
    n_groups
        By default 2 to 5, or 1 if the model has just one.
    rate, decay
        By default the model's own, and half and twice that.

    Returns
    -------
    A row for each candidate, best first: `n_groups`, `rate`, `decay`, `score`, and the `standard_error`, over
    test patients, of its gap to the best. `uns["omidient_search"]` holds it as `candidates`, and the best
    options as `["params"]["best"]`.

    Examples
    --------
    >>> import omidient as om
    >>> mdata = om.datasets.simulate(n_samples=60, n_features={"mrna": 40, "meth": 30})
    >>> quick = om.Omidient(n_steps=20, progress=False)
    >>> om.tl.search(mdata, quick, n_groups=[1, 2], rate=0.01, decay=1).shape
    (2, 5)
    """
    draft = Draft(mdata, "search", "", key_added)
    if not isinstance(model := Omidient() if model is None else model, Omidient):
        raise TypeError(f"The model must be an Omidient, of any recipe, not a {type(model).__name__}.")
    usual = (model := model.resolved()).get_params()
    training, test = split(mdata, model, test_share, random_state)
    grid = {
        "n_groups": ([2, 3, 4, 5] if usual["n_groups"] > 1 else 1) if n_groups is None else n_groups,
        "rate": usual["rate"] * STEPS if rate is None else rate,
        "decay": usual["decay"] * STEPS if decay is None else decay,
    }
    options = candidates(grid)
    # A bad value is refused before the first fit.
    models = [model.resolved().set_params(**own, progress=False).resolved() for own in options]
    parts = set_features_aside(training, test, per_omic(model.scale, list(mdata.mod), "scale"), random_state)
    needed = model.bytes_needed(training)
    scores = try_candidates(held_out_score, models, [parts], model.progress, "Searching", bytes_each=needed)
    gains = np.array(scores)[:, 0]
    best = gains.mean(axis=1).argmax()
    # A subject's samples err together, so their gaps are summed first.
    subjects = parts[1][0].obs.get(SUBJECT_COLUMN, pd.RangeIndex(gains.shape[1]))
    gaps = pd.DataFrame((gains - gains[best]).T)
    sums = (gaps - gaps.mean()).groupby(np.asarray(subjects)).sum()
    spread = sums.std().to_numpy() * (len(sums) / len(gaps)) ** 0.5
    table = pd.DataFrame(options).assign(
        score=gains.mean(axis=1), standard_error=spread / gains.shape[1] ** 0.5
    )
    table = table.sort_values("score", ascending=False, kind="stable", ignore_index=True)
    params = {"best": options[best], "recipe": model.recipe, "random_state": random_state}
    draft.store(params, {"candidates": table}, inputs=omic_inputs(mdata, model.omics, model.layer))
    return table
