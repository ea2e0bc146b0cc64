"""Fit OMIDIENT and write its results into the MuData."""

from collections.abc import Sequence

from mudata import MuData

from ..cohort import PerOmic, checks
from ..models.omidient.model import GROUP_SIZE, N_GROUPS, N_SHARED, N_STEPS, Omidient
from ..models.progress import Progress


def omidient(
    mdata: MuData,
    *,
    n_shared: int = N_SHARED,
    n_groups: int = N_GROUPS,
    group_size: int = GROUP_SIZE,
    n_steps: int = N_STEPS,
    omics: Sequence[str] | None = None,
    layer: PerOmic = None,
    scale: PerOmic = None,
    device: str = "cpu",
    progress: Progress = True,
    random_state: int = 0,
    key_added: str = "omidient",
) -> Omidient:
    """Fit :class:`omidient.Omidient`, which describes the options, and return it.

    Writes, with `key_added` in place of "omidient":

    - `obsm["X_omidient"]`: the joint latent, the one to cluster.
    - `obsm["X_omidient_shared"]`: what the omics agree on.
    - `obsm["X_omidient_<omic>"]`: that omic's Dirichlet groups, side by side, each summing to 1.
    - `uns["omidient"]`: `params`, and the tables `omics`, `dimensions`, `history`,
      `variance_explained`, `groups` and `imputation`.

    >>> import omidient as om
    >>> mdata = om.datasets.simulate(n_samples=60, n_features={"mrna": 40, "meth": 30})
    >>> model = om.tl.omidient(mdata, n_steps=20, progress=False)
    >>> mdata.obsm["X_omidient_mrna"].shape
    (60, 32)
    """
    checks.require_writable(mdata, key_added)
    model = Omidient(
        n_shared=n_shared,
        n_groups=n_groups,
        group_size=group_size,
        n_steps=n_steps,
        omics=omics,
        layer=layer,
        scale=scale,
        device=device,
        progress=progress,
        random_state=random_state,
    ).fit(mdata)
    model.annotate(mdata, key_added=key_added)
    return model
