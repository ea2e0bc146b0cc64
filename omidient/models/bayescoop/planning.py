"""From a model's checked options to the plan of its fit."""

from typing import TYPE_CHECKING

import numpy as np

from ...cohort.disclosure import own_axes
from .draws import Recipe
from .em import LOOSE, ROUGH
from .sparse import Plan
from .summaries import EFFECTS

if TYPE_CHECKING:
    from .model import BayesCOOP

NAMED_RHOS = {"cv": [0.0, 0.1, 0.5, 1.0], "sample": [np.nan]}
# Enough to give a new sample's posterior SD to within a tenth.
STORED_DRAWS, FEWEST_DRAWS = 200, 2


def plan_of(model: "BayesCOOP", omic_sizes: list[int], n_columns: int) -> Plan:
    # Each column's coefficients are an axis over the features, as is each effect, stand-in and draw.
    room = own_axes(min(omic_sizes)) - len(EFFECTS) - n_columns
    stand_ins = bool(model.dense) and len(omic_sizes) > 1 and room >= n_columns + FEWEST_DRAWS
    single, fixed = model.mode == "map", model.prior_scales is not None
    rhos = NAMED_RHOS[model.rho] if isinstance(model.rho, str) else np.unique(model.rho).tolist()
    jitter, precision = None if single else model.jitter, LOOSE if fixed else ROUGH
    return Plan(
        recipe=Recipe(jitter, model.by_omic, scaled_start=single and fixed, precision=precision),
        rhos=rhos,
        prior_scales=list(model.prior_scales) if model.prior_scales else None,
        dense=bool(model.dense),
        n_draws=None if single else model.n_draws,
        stand_ins=stand_ins,
        n_stored=min(STORED_DRAWS, max(room - stand_ins, FEWEST_DRAWS)),
        n_folds=model.n_folds,
        max_features=model.max_features,
        clip=model.clip,
        seed=model.random_state,
    )
