"""Fit BayesCOOP and write its results into the MuData."""

from collections.abc import Sequence
from typing import Any

import pandas as pd
from mudata import MuData

from ...cohort.subjects import SubjectOption
from ...results import Fit
from ..verbs import fit_and_annotate, with_options_of
from .model import BayesCOOP


@with_options_of(BayesCOOP)
def bayescoop(
    mdata: MuData,
    outcome: str | Sequence[str],
    *,
    kind: str | None = None,
    covariates: str | Sequence[str] | None = None,
    subject: SubjectOption = None,
    exposure: str | None = None,
    key_added: str = "bayescoop",
    **options: Any,
) -> BayesCOOP:
    """Fit :class:`omidient.BayesCOOP`, which describes the options, to a column or a (time, event) pair.

    Returns the model and writes, with `key_added` in place of "bayescoop":

    - `obsm["X_bayescoop"]`: each omic's contribution to the linear predictor.
    - `varm["bayescoop"]` of each omic: effects, credible intervals and selection frequencies.
    - `uns["bayescoop"]`: `params`, and the tables `summary`, `inclusion`, `covariates`, `tuning`, `draws`,
      `omics`, `dimensions` and `predictions`. In the last, training samples are predicted `out_of_fold`.
      Classes add `probabilities`, and covariates `added_value`: the score without and with the omics.

    >>> import omidient as om
    >>> mdata = om.datasets.simulate(n_samples=60, n_features={"mrna": 20, "meth": 10})
    >>> model = om.tl.bayescoop(mdata, "subtype", mode="map", progress=False)
    >>> list(mdata.uns["bayescoop"]["predictions"].columns)
    ['prediction', 'label', 'probability', 'class_set', 'observed', 'out_of_fold']
    """
    given = {"kind": kind, "covariates": covariates, "subject": subject, "exposure": exposure}
    model = fit_and_annotate(BayesCOOP(**options), mdata, key_added, outcome, **given)
    held_out = model.out_of_fold_.assign(out_of_fold=True)
    if len(others := mdata.obs_names.difference(held_out.index)):
        held_out = pd.concat([held_out, model.predict(mdata[others]).assign(out_of_fold=False)])
    Fit.behind(mdata, f"X_{key_added}").add_table("predictions", held_out.loc[mdata.obs_names])
    return model
