"""The latent as it would be, had the model been fitted without some patients."""

import logging
import warnings
from collections.abc import Iterator

import numpy as np
from mudata import MuData

from ...cohort.folds import stratified_folds
from ...io.h5mu import quiet_mudata
from ...models.contract import JOINT
from ...results import Fit
from ...wording import unannounced
from .stability import N_FOLDS, SEED

log = logging.getLogger("omidient")

# Each costs up to a fit.
N_REFITS = 2
LEAST_SHARE = 0.8


def refitted_latents(mdata: MuData, use_rep: str, rows: np.ndarray) -> Iterator[np.ndarray]:
    """The latent of `rows` by fits that each lack a third of them; none unless the omics alone made it."""
    fit = Fit.behind(mdata, use_rep)
    if fit.outcome or not fit.omics or (template := fit.template()) is None:
        return
    block = JOINT if use_rep == f"X_{fit.key}" else use_rep.removeprefix(f"X_{fit.key}_")
    present = [fit.omic(name).present for name in sorted(fit.omics)]
    # A part of these few samples says nothing of a model that was fitted on many more.
    if max(has.sum() for has in present) < LEAST_SHARE * fit["omics"]["n_samples"].max():
        return
    strata = [has[rows] for has in present]
    for fold in stratified_folds(len(rows), N_FOLDS, SEED, strata=strata)[:N_REFITS]:
        # The fit itself has said what there is to say of this cohort.
        with quiet_mudata(), warnings.catch_warnings(action="ignore"):
            try:
                with unannounced():
                    model = template.rehearsal().set_params(subject=False).fit(mdata[rows[~fold]])
                latent = model.latents(mdata[rows]).get(block)
            except ValueError as error:
                log.info(f"The stability of the subtypes lacks a refit on two thirds of the samples: {error}")
                continue
        if latent is not None:
            yield latent.astype(float)
