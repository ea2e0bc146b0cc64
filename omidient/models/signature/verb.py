"""Find a signature and write its results into the MuData."""

from collections.abc import Sequence
from typing import Any

from mudata import MuData

from ...results import Fit
from ..verbs import fit_and_annotate, with_options_of
from .model import Signature


@with_options_of(Signature)
def signature(
    mdata: MuData,
    outcome: str | Sequence[str],
    *,
    kind: str | None = None,
    key_added: str = "signature",
    **options: Any,
) -> Signature:
    """Fit :class:`omidient.Signature`, which describes the options, to a column or a (time, event) pair.

    Returns the model and writes `obsm["X_signature"]`, the linear scores, and these tables of
    `uns["signature"]`, with `key_added` in place of "signature":

    - `panel`: each `omic` and `feature` to measure. Its `role` is "predictor", or "reference" for a steady
      gene that stands for the depth of counts. `high_with` is what a high value goes with, `share` its part
      of the weights, and `frequency` the share of folds that chose it too.
    - `sizes`: the held-out `score` of each size, and last of all features.
    - `summary`: the scores to quote. Each fold's size and calibration were chosen by the other folds.
    - `probabilities` for classes, or else `predictions`: of each training sample, held out.

    >>> import omidient as om
    >>> mdata = om.datasets.simulate_linear(n_samples=60, n_features=50)
    >>> model = om.tl.signature(mdata, "subtype", n_features=4, progress=False)
    >>> len(mdata.uns["signature"]["panel"])
    4
    """
    model = fit_and_annotate(Signature(**options), mdata, key_added, outcome, kind=kind)
    if model.out_of_fold_ is not None:
        Fit.behind(mdata, f"X_{key_added}").add_table("predictions", model.out_of_fold_)
    return model
