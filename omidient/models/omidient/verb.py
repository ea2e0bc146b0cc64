"""Fit OMIDIENT and write its results into the MuData."""

from typing import Any

from mudata import MuData

from ..verbs import fit_and_annotate, with_options_of
from .model import Omidient


@with_options_of(Omidient)
def omidient(mdata: MuData, *, key_added: str = "omidient", **options: Any) -> Omidient:
    """Fit :class:`omidient.Omidient`, which describes the options, and return it.

    Writes, with `key_added` in place of "omidient":

    - `obsm["X_omidient"]`: the joint latent, the one to cluster.
    - `obsm["X_omidient_shared"]`: what the omics agree on.
    - `obsm["X_omidient_<omic>"]`: that omic's Dirichlet groups, side by side, each summing to 1.
    - `uns["omidient"]`: `params`, and the tables `omics`, `dimensions` and `history`.

    The default recipe adds:

    - each omic's `varm["omidient"]`: its loadings, features x joint dimensions.
    - the tables `variance_explained` (with each omic's `weight`), `dimension_variance`, `omic_weights`,
      `reproducibility`, `groups` and `imputation`.

    >>> import omidient as om
    >>> mdata = om.datasets.simulate(n_samples=60, n_features={"mrna": 40, "meth": 30})
    >>> model = om.tl.omidient(mdata, n_steps=20, progress=False)
    >>> mdata.obsm["X_omidient_mrna"].shape
    (60, 32)
    """
    return fit_and_annotate(Omidient(**options), mdata, key_added)
