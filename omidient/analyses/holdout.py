"""Setting test patients aside, and fitting a model's options without them."""

import logging
from dataclasses import replace
from typing import Any

import pandas as pd
from anndata import AnnData
from mudata import MuData

from ..cohort import Cohort, checks, number, per_omic
from ..cohort.batches import training_batches
from ..cohort.folds import stratified_holdout
from ..cohort.subjects import SUBJECT_COLUMN, has_repeats
from ..io.h5mu import quiet_mudata
from ..models.contract import Model
from ..wording import Argument, InputError

MOST_SAMPLES, MOST_TESTED = 5_000, 300


def split(mdata: MuData, model: Model, test_share: float, seed: int) -> tuple[Cohort, Cohort]:
    """Return the training and the test patients of the model's omics. Each set of omics is split alike."""
    number("test_share", test_share, below=1)
    whole = model.read(mdata).cohort
    if model.batch_column is not None:
        whole = replace(whole, batches=training_batches(mdata, model.batch_column))
    checks.require_fittable(whole)
    # Names are checked here, while the omics that the model leaves out are still known.
    per_omic(model.scale, list(mdata.mod), "scale")
    cohort = whole.sorted().at_most(MOST_SAMPLES, seed)
    if (n_samples := len(cohort.samples)) < len(whole.samples):
        logging.getLogger("omidient").info("The experiment uses a random %d samples.", MOST_SAMPLES)
    n_tested = min(MOST_TESTED, round(test_share * n_samples))
    strata = [omic.present for omic in cohort.omics.values()]
    # Sorted by batch last, so that each batch keeps samples to learn its effect from.
    strata += [] if cohort.batches is None else [cohort.batches.cat.codes.to_numpy()]
    tested = stratified_holdout(n_samples, n_tested, seed, strata=strata, subjects=cohort.subjects)
    training = cohort.take(~tested)
    if tested.sum() < 2 or min(omic.present.sum() for omic in training.omics.values()) < checks.MIN_SAMPLES:
        raise InputError(
            Argument("test_share", test_share),
            f" splits {n_samples} samples into too few: the test needs 2, and training "
            f"{checks.MIN_SAMPLES} of each omic. Change it, or add samples.",
        )
    return training, cohort.take(tested)


def refit(model: Model, training: MuData) -> Any:
    """Fit a copy of `model` on what `as_mudata` made, which holds just its omics and layers."""
    copy: Any = model.rehearsal()
    scale = (
        {name: copy.scale.get(name) for name in training.mod} if isinstance(copy.scale, dict) else copy.scale
    )
    subject = SUBJECT_COLUMN if SUBJECT_COLUMN in training.obs else False
    return copy.set_params(omics=None, layer=None, scale=scale, missing=False, subject=subject).fit(training)


def as_mudata(cohort: Cohort) -> MuData:
    omics = {
        name: AnnData(
            omic.values, obs=pd.DataFrame(index=cohort.samples), var=pd.DataFrame(index=omic.features)
        )
        for name, omic in cohort.omics.items()
    }
    with quiet_mudata():
        mdata = MuData(omics)
    if cohort.batches is not None:
        mdata.obs[cohort.batches.name] = cohort.batches
    if has_repeats(cohort.subjects):
        mdata.obs[SUBJECT_COLUMN] = pd.Series(cohort.subjects, cohort.samples)
    return mdata
