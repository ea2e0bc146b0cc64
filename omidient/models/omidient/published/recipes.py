"""The paper's six models, with the settings that it chose for breast cancer."""

import math
from dataclasses import dataclass
from typing import Any

from ....cohort import Cohort, Schema
from ..recipe import tensors
from .network import BATCH_SIZE, BYTES_PER_FEATURE, Published

N_EPOCHS = 100


@dataclass(frozen=True)
class PaperRecipe:
    name: str
    rate: float
    decay: float
    n_shared: int = 32
    n_groups: int = 1
    group_size: int = 32
    # Whether a term keeps the shared and the specific code apart.
    orthogonal: bool = True
    # AdamW's weight decay, or else Adam's L2 penalty.
    decoupled: bool = True
    n_steps = None
    state_type = Published
    extra_options = ()
    other_work = 0

    def steps_for(self, n_samples: int) -> int:
        return N_EPOCHS * math.ceil(n_samples / BATCH_SIZE)

    def bytes_needed(self, cohort: Cohort) -> float:
        return (BYTES_PER_FEATURE + 16 * len(cohort.samples)) * cohort.n_features

    def learn(self, schema: Schema, cohort: Cohort, *, measured: bool, **training: Any) -> Published:
        given = tensors(schema.standardise(cohort))
        return Published.learn(
            self.name, *given, orthogonal=self.orthogonal, decoupled=self.decoupled, **training
        )


RECIPES = {
    recipe.name: recipe
    for recipe in (
        PaperRecipe("published", 3e-4, 5e-4, n_shared=8, n_groups=4, group_size=8, orthogonal=False),
        PaperRecipe("mocss", 4e-4, 7e-4, decoupled=False),
        PaperRecipe("lasso_ae", 4e-4, 7e-4, decoupled=False),
        PaperRecipe("vae", 6e-4, 4e-4, decoupled=False),
        PaperRecipe("lap_dir_vae", 6e-4, 7e-4),
        PaperRecipe("gam_dir_vae", 3e-4, 7e-4, orthogonal=False),
    )
}
