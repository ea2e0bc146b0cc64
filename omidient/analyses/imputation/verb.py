"""How far imputed values can be trusted, on patients that the model has not seen."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from mudata import MuData

from ... import registry
from ...models.contract import Model
from ...results import DEFAULT_LATENT, Draft, Fit
from ...results.inputs import omic_inputs
from ...wording import NotApplicableError
from ..holdout import as_mudata, refit, split
from .hiding import hide_and_score, imputer_of


def evaluate_imputation(
    mdata: MuData,
    model: Model | None = None,
    *,
    shares: float | Sequence[float] = (0.1, 0.3, 0.5),
    test_share: float = 0.2,
    use_rep: str = DEFAULT_LATENT,
    random_state: int = 0,
    key_added: str | None = None,
) -> pd.DataFrame:
    """Fit without some patients, hide their values, impute them and compare with the truth.

    Each omic is hidden whole, in turn; then each of `shares` of the entries of all omics. Of more than 5,000
    samples a random 5,000 are used, and at most 300 are tested.

    Parameters
    ----------
    model
        Gives the options; by default they are those of the fit behind `use_rep`, if any.
        It is fitted anew, and left as it is.
    use_rep
        The latent that the result is stored beside, and dropped with.

    Returns
    -------
    A row for each `omic`, what was `hidden` ("omic", "10%", ...) and `method` ("model" or "training mean").
    `r2` is against the training mean, over all `n_entries` hidden values, each in its feature's standard
    deviations. `pearson` and `spearman` are in input units, over at most a million of them. Features differ
    in their means, so these two are high for any method: read them beside the training mean's.
    `uns["omidient_evaluate_imputation"]` holds it as `scores`, and as `values` up to 1,000 `true` and
    `imputed` z-scores for each omic and `hidden`.

    Examples
    --------
    >>> import omidient as om
    >>> mdata = om.datasets.simulate(n_samples=60, n_features={"mrna": 40, "meth": 30})
    >>> scores = om.tl.evaluate_imputation(mdata, om.Omidient(n_steps=2, progress=False), shares=0.3)
    >>> list(scores["hidden"].unique())
    ['omic', '30%']
    """
    draft = Draft(mdata, "evaluate_imputation", use_rep, key_added)
    imputing, fit = (
        [name for name, m in registry.methods().items() if "impute" in m.can],
        Fit.behind(mdata, use_rep),
    )
    if model is None:
        model = fit.template() if fit.method in imputing else registry.methods()[imputing[0]].model_type()
    if (model := model.resolved()).key not in imputing:
        raise NotApplicableError(f"A model of the method {type(model).__name__} cannot impute.")
    hidden = list(dict.fromkeys(np.atleast_1d(shares).tolist()))
    if not all(0 < share < 1 for share in hidden):
        raise ValueError(f"shares must lie between 0 and 1, as 0.3 for 30%, not {shares!r}.")
    training, test = split(mdata, model, test_share, random_state)
    imputer = imputer_of(refit(model, as_mudata(training)))
    scores, values = hide_and_score(training, test, {"model": imputer}, hidden, random_state)
    params = {
        "recipe": model.get_params().get("recipe"),
        "n_tested": len(test.samples),
        "random_state": random_state,
    }
    draft.store(
        params, {"scores": scores, "values": values}, inputs=omic_inputs(mdata, model.omics, model.layer)
    )
    return scores
