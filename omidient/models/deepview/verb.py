"""Fit iDeepViewLearn and write its results into the MuData."""

from collections.abc import Sequence
from typing import Any

from mudata import MuData

from ..verbs import fit_and_annotate, with_options_of
from .graph import Edges
from .model import DeepViewLearn


@with_options_of(DeepViewLearn)
def deepview(
    mdata: MuData,
    outcome: str | Sequence[str] | None = None,
    *,
    kind: str | None = None,
    edges: Edges | None = None,
    tuning: MuData | None = None,
    key_added: str = "deepview",
    **options: Any,
) -> DeepViewLearn:
    """Fit :class:`omidient.DeepViewLearn`, which with its `fit` describes the options, and return it.

    Writes, with `key_added` in place of "deepview":

    - `obsm["X_deepview"]`: the code of each sample.
    - `varm["deepview"]` of each omic: `score`, `rank`, `selected`, and the correlation of a selected
      feature with each dimension.
    - `uns["deepview"]`: `params`, and the tables `omics`, `dimensions`, `selection`, `omic_weights` and
      `history`; with an outcome also `predictor`, and after a search `search`.

    >>> import omidient as om
    >>> mdata = om.datasets.simulate_linear(n_samples=60, n_features=50)
    >>> model = om.tl.deepview(mdata, n_features=20, n_steps=10, progress=False)
    >>> int(mdata["mrna"].varm["deepview"]["selected"].sum())
    20
    """
    model = DeepViewLearn(**options)
    return fit_and_annotate(model, mdata, key_added, outcome, kind=kind, edges=edges, tuning=tuning)
