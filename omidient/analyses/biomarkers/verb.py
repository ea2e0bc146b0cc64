"""The features behind a fitted model's latent."""

from typing import Any

import numpy as np
import pandas as pd
from mudata import MuData

from ...cohort import PerOmic
from ...models.contract import JOINT, Model
from ...results import Draft, Fit
from ...results.inputs import Input
from ...results.latent import describe
from ...wording import NotApplicableError, Option, Words
from .gradients import rank_features


def biomarkers(
    mdata: MuData,
    model: Model,
    *,
    use_rep: str | None = None,
    n_neighbors: int = 5,
    top_share: float = 0.05,
    correlated: bool = True,
    layer: PerOmic = None,
    random_state: int = 0,
    key_added: str | None = None,
) -> pd.DataFrame:
    """Rank the features of all omics by their hold on the latent. No label is used.

    For each sample and each of its `n_neighbors` nearest neighbours in the latent, their distance is
    differentiated with respect to the sample's features, as z-scores. A feature's `score` is the
    share of those pairs in which it is among the `top_share` largest gradients, so a feature of no special
    weight scores about `top_share`. Of more than 2,000 samples, a random 2,000 are used.

    Parameters
    ----------
    model
        A fitted model. A method that has no encoder to differentiate is taken to be linear.
    use_rep
        Which of its latents, such as "X_omidient_shared" or "X_omidient_mrna"; by default the joint one.
    correlated
        Whether the other features follow a feature as they do in the cohort. False holds them still, as the
        paper does. That favours features that stand alone, and buries those of a large programme, like ESR1.
    layer
        By default, the layers that `use_rep` was computed from.

    Returns
    -------
    A row for each feature, best first: `omic`, `feature`, `score` and the mean size of its `gradient`.
    `uns["omidient_biomarkers"]` holds it as `features`, and as `omics` each omic's `n_features`, mean `score`
    and `n_top`, its part of the best `top_share` of all features.

    Examples
    --------
    >>> import omidient as om
    >>> mdata = om.datasets.simulate(n_samples=60, n_features={"mrna": 40, "meth": 30})
    >>> model = om.tl.omidient(mdata, n_steps=20, progress=False)
    >>> list(om.tl.biomarkers(mdata, model).columns)
    ['omic', 'feature', 'score', 'gradient']
    """
    if not isinstance(model, Model):
        raise TypeError(f"Expected a fitted model, as a method returns it, not {type(model).__name__}.")
    use_rep = use_rep or f"X_{model.key}"
    draft, fit = Draft(mdata, "biomarkers", use_rep, key_added), Fit.behind(mdata, use_rep)
    options: dict[str, Any] = {"n_neighbors": n_neighbors, "top_share": top_share, "correlated": correlated}
    block = _block(mdata, model, use_rep)
    if layer is None and fit.method:
        layer = {omic: fit.read_as(omic)[0] for omic in model.features_}
    features = rank_features(model, mdata, block, **options, layer=layer, seed=random_state)
    omics = (
        features.assign(top=features.index < top_share * len(features))
        .groupby("omic", as_index=False)
        .agg(n_features=("score", "size"), score=("score", "mean"), n_top=("top", "sum"))
        .sort_values("score", ascending=False, ignore_index=True)
    )
    read = [Input("omic", name, own or "") for name, own in model.schema_.layers(mdata, layer).items()]
    draft.store(options | {"random_state": random_state}, {"features": features, "omics": omics}, inputs=read)
    return features


def _block(mdata: MuData, model: Model, use_rep: str) -> str:
    """The model's name for `obsm[use_rep]`, which need not have been written if it is the joint latent."""
    if use_rep == f"X_{model.key}" and use_rep not in mdata.obsm:
        return JOINT
    names = describe(mdata, use_rep)["dimension"].tolist()
    written_with, options = Fit.behind(mdata, use_rep).params, model.options_
    if all(np.array_equal(value, options[name]) for name, value in written_with.items() if name in options):
        for block, columns in model.dimensions_.groupby("block"):
            if columns["dimension"].tolist() == names:
                return str(block)
    raise NotApplicableError(
        f"{use_rep!r} is no latent of this model. Name one that is in ",
        Option("use_rep"),
        Words(", or write them first with model.annotate(mdata).", ".", "."),
    )
