"""Fit ISM or ILSM and write the results into the MuData."""

from typing import Any

from mudata import MuData

from ..verbs import fit_and_annotate, with_options_of
from .model import ILSM, ISM


@with_options_of(ISM)
def ism(mdata: MuData, *, key_added: str = "ism", **options: Any) -> ISM:
    """Fit :class:`omidient.ISM`, which describes the options, and return it.

    Writes, with `key_added` in place of "ism":

    - `obsm["X_ism"]`: the non-negative scores, strongest factor first.
    - each omic's `varm["ism"]`: its sparse loadings, features x factors.
    - `uns["ism"]`: `params`, and the tables `omics`, `dimensions`, `fit`, `omic_weights` and `history`.

    >>> import omidient as om
    >>> mdata = om.datasets.simulate(n_samples=60, n_features={"mrna": 40, "meth": 30})
    >>> model = om.tl.ism(mdata, n_components=4, progress=False)
    >>> mdata.obsm["X_ism"].shape, mdata["mrna"].varm["ism"].shape
    ((60, 4), (40, 4))
    """
    return fit_and_annotate(ISM(**options), mdata, key_added)


@with_options_of(ILSM)
def ilsm(mdata: MuData, *, key_added: str = "ilsm", **options: Any) -> ILSM:
    """Fit :class:`omidient.ILSM` and return it. It writes what :func:`ism` does, under "ilsm"."""
    return fit_and_annotate(ILSM(**options), mdata, key_added)
