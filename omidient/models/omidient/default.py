"""The default recipe: the auto-encoder on each omic's components, beside a closed-form imputer."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd
import torch
from torch import Tensor

from ...cohort import Cohort, Schema
from ...cohort.disclosure import most_axes
from ..blocked import HELD_VALUES, panel
from ..imputation import HeldOutScores, Imputer, stored_rank, training_scores
from ..progress import tracking_part
from ..training import Trainer
from .autoencoder import AutoEncoder, Settings, Training
from .diagnostics import Summary
from .factors import Factors
from .halves import reproducibility
from .recipe import batches_of
from .reduction import N_COMPONENTS

# About how long each stage takes, in steps of training.
HELD_OUT_WORK, IMPUTER_WORK, HALVES_WORK = 90, 40, 15


@dataclass(frozen=True)
class State:
    network: AutoEncoder
    summary: Summary
    # Model files before format 3 have none.
    factors: Factors | None
    imputer: Imputer
    held_out: HeldOutScores
    on_simplex = True

    @property
    def n_joint(self) -> int:
        return self.network.fusion.on_shared.shape[1]

    @property
    def loadings(self) -> list[Tensor]:
        return self.network.loadings

    @property
    def held_out_r2(self) -> tuple[list[np.ndarray], list[np.ndarray]]:
        return self.held_out.feature_omic_hidden, self.held_out.feature_entries_hidden

    def reduce(self, z_scores: list[Tensor], present: Tensor, batches: Tensor) -> Sequence[Tensor]:
        return self.network.reduce(self.imputer.fill_gaps(z_scores), present, batches)

    def encode_reduced(self, reduced: Sequence[Tensor], present: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        return self.network.encode_reduced(reduced, present)

    def impute(self, batches: Iterable[list[Tensor]]) -> Iterable[list[list[Tensor]]]:
        for batch in self.imputer.impute(batches):
            yield [self.held_out.with_bounds(omic, guess) for omic, guess in enumerate(batch)]

    def tables(self, omics: list[str]) -> dict[str, pd.DataFrame]:
        tables = self.summary.tables(omics, self.network.groups.n_classes)
        return tables | {"imputation": self.held_out.table(omics)}


class DefaultRecipe:
    n_shared, n_groups, group_size, n_steps, rate, decay = 16, 4, 8, 20, 0.01, 1.2
    extra_options = ("batch", "omic_weights")
    state_type = State
    other_work = HELD_OUT_WORK + IMPUTER_WORK + HALVES_WORK

    def steps_for(self, n_samples: int) -> int:
        return self.n_steps

    def bytes_needed(self, cohort: Cohort) -> float:
        """What the model keeps, copies of its axes, and the omics that it holds."""
        n, omics = len(cohort.samples), cohort.omics.values()
        rank = min(most_axes(n), stored_rank(cohort.n_features, len(omics)))
        kept, axes = cohort.n_features * (rank + 3 * N_COMPONENTS), (4 + 3 * len(omics)) * n * rank
        held = [min(n * omic.shape[1], HELD_VALUES) for omic in omics]
        gapped = [3 * n * len(omic.features[panel(omic.shape[1])]) for omic in omics if not omic.complete]
        return 4 * (kept + axes + sum(held) + max(held + gapped))

    def learn(self, schema: Schema, cohort: Cohort, *, measured: bool, **training: Any) -> State:
        trainer: Trainer = training.pop("trainer")
        weights: Mapping[str, float] = training.pop("omic_weights", {})
        settings = Settings(
            omic_weights=torch.tensor([weights.get(name, 1.0) for name in schema.omics]), **training
        )
        # First, while memory is still free of what the model keeps.
        held_out = HeldOutScores.unknown(cohort)
        if measured:
            with tracking_part(trainer.on_step, HELD_OUT_WORK) as reach:
                held_out = HeldOutScores.measure(schema, cohort, trainer.generator.initial_seed(), reach)
        scalers = [omic.scaler for omic in schema.omics.values()]
        filled = list(map(training_scores, cohort.omics.values(), scalers))
        present = torch.from_numpy(np.array([omic.present for omic in cohort.omics.values()]))
        imputer = Imputer.learn(filled, present, cohort.features)
        trainer.on_step(IMPUTER_WORK)
        data = Training(
            filled,
            [torch.from_numpy(scaler.sd) for scaler in scalers],
            present,
            batches_of(cohort),
            imputer.rows,
        )
        network, trace = AutoEncoder.learn(data, settings, trainer)
        joint = trace.terms.sum(0)
        found_again = (
            reproducibility(data, settings, trainer, joint, cohort.subjects)
            if measured
            else joint[0] * torch.nan
        )
        trainer.on_step(HALVES_WORK)
        factors, signs = Factors.measure(data, trace.terms, found_again)
        network = replace(network, fusion=network.fusion.rotated(signs.diag()))
        summary = Summary.measure(network, trace, present)
        return State(network, summary, factors, imputer, held_out)
