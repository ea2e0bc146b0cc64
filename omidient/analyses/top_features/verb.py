"""The features that follow each dimension of any latent."""

import logging
from collections.abc import Sequence

import numpy as np
import pandas as pd
from mudata import MuData

from ...cohort import Omic, PerOmic, Scale, as_names, per_omic, whole_number
from ...results import DEFAULT_LATENT, Draft, Fit
from ...results.inputs import omic_inputs
from ...results.latent import describe
from ..enrichment.ranking import Target, correlate, latent_targets

# They fix a correlation to within about 0.015.
MOST_SAMPLES = 5_000


def top_features(
    mdata: MuData,
    *,
    use_rep: str = DEFAULT_LATENT,
    omics: str | Sequence[str] | None = None,
    n_features: int = 10,
    layer: PerOmic = None,
    random_state: int = 0,
    key_added: str | None = None,
) -> pd.DataFrame:
    """Find the features of each omic that correlate most, up or down, with each dimension and group.

    A Dirichlet group stands for the main axis of its log-ratios, as in `om.tl.enrich`. Correlations are
    Pearson's, on the fitting scale, over the samples that have both values: at most a random 5,000.

    Parameters
    ----------
    use_rep
        Any `obsm` array. The Dirichlet groups are in "X_omidient_<omic>".
    omics
        By default all; for the latent of a single omic, that omic.
    n_features
        How many to keep for each dimension and omic.
    layer
        By default, the layers that the latent was fitted on.

    Returns
    -------
    `dimension`, `kind` ("dimension" or "group"), `omic`, `feature`, `correlation`, and `rank` within the
    dimension and omic. `uns["omidient_top_features"]["features"]` holds the same.

    Examples
    --------
    >>> import omidient as om
    >>> mdata = om.datasets.simulate(n_samples=60, n_features={"mrna": 40, "meth": 30})
    >>> om.tl.top_features(mdata, use_rep="gradients", n_features=3).shape
    (12, 6)
    """
    draft, fit = Draft(mdata, "top_features", use_rep, key_added), Fit.behind(mdata, use_rep)
    n_features = whole_number("n_features", n_features, least=1)
    own = [name for name in describe(mdata, use_rep)["omic"].unique() if name in mdata.mod]
    names = as_names(omics) or own or list(mdata.mod)
    fitted = {name: fit.read_as(name) for name in mdata.mod}
    if layer is None:
        layer = {name: fitted_layer for name, (fitted_layer, _) in fitted.items()}
    layers = per_omic(layer, list(fitted), "layer")
    cohort = fit.cohort(names, layers).at_most(MOST_SAMPLES, random_state)
    if len(cohort.samples) < mdata.n_obs:
        logging.getLogger("omidient").info("Features are correlated in a random %d samples.", MOST_SAMPLES)
    rows = mdata.obs_names.get_indexer(cohort.samples)
    targets = [target._replace(values=target.values[rows]) for target in latent_targets(mdata, use_rep)]
    tables = []
    for name, omic in cohort.omics.items():
        fitted_layer, kind = fitted[name]
        scale = Scale.learn(omic, kind if layers[name] == fitted_layer else None)
        scale.check(name, omic, cohort.samples)
        tables.append(_strongest(targets, omic, scale, n_features).assign(omic=name))
    table = pd.concat(tables).dropna().sort_index(kind="stable", ignore_index=True)
    table = table[["dimension", "kind", "omic", "feature", "correlation", "rank"]]
    params = {"omics": names, "n_features": n_features, "random_state": random_state}
    draft.store(params, {"features": table}, inputs=omic_inputs(mdata, names, layers))
    return table


def _strongest(targets: list[Target], omic: Omic, scale: Scale, n_features: int) -> pd.DataFrame:
    """Rows indexed by the target's position. Ties go by feature name."""
    omic, depth = omic.sorted(), scale.depth(omic)
    r = np.hstack([correlate(targets, scale.apply(block, depth)) for _, block in omic.by_columns()])
    best = np.array([np.argsort(-abs(row).round(10), kind="stable")[:n_features] for row in r])
    target, rank = np.indices(best.shape).reshape(2, -1)
    labels = pd.DataFrame({"dimension": [t.name for t in targets], "kind": [t.kind for t in targets]})
    return labels.iloc[target].assign(
        feature=omic.features[best.ravel()], correlation=r[target, best.ravel()], rank=rank + 1
    )
