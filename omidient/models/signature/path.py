"""Signatures of growing size from one set of samples, and their scores of others."""

from dataclasses import dataclass, replace
from typing import NamedTuple, Self

import numpy as np

from ...cohort import Cohort, Outcome, Scaler, Schema
from ...wording import NotApplicableError
from .linear import PENALTY_OF_ALL, Linear, forward_selection
from .panel import Levels, narrowed, relative, selected, steadiest, with_references

SIZES = (1, 2, 3, 4, 6, 8, 12, 16, 20, 30, 40, 50, 70, 100, 150, 200, 300, 500)


@dataclass(frozen=True)
class Scorer:
    """From a panel's z-scores to the scores. A reference has no weight."""

    levels: Levels
    linear: Linear

    def __call__(self, schema: Schema, z_scores: list[np.ndarray]) -> np.ndarray:
        return self.linear(self.levels.of(relative(schema, z_scores, self.levels.reference)))

    def lacking(self, schema: Schema, z_scores: list[np.ndarray]) -> np.ndarray:
        """The share of the weights that rests on values which each sample lacks."""
        sizes = np.linalg.norm(self.linear.weights, axis=1)
        return np.isnan(relative(schema, z_scores, self.levels.reference)) @ sizes / (sizes.sum() or 1)


class Panel(NamedTuple):
    # Among all features side by side.
    columns: np.ndarray
    schema: Schema
    cohort: Cohort
    scorer: Scorer


@dataclass(frozen=True)
class Path:
    """Training samples, and their features in order of entry. Only the samples `used` teach the outcome."""

    schema: Schema
    cohort: Cohort
    outcome: Outcome
    used: np.ndarray
    references: np.ndarray
    order: np.ndarray
    of_all: Scorer

    @classmethod
    def learn(cls, schema: Schema, cohort: Cohort, outcome: Outcome, used: np.ndarray, longest: int) -> Self:
        z, outcome = np.hstack(schema.standardise(cohort)), outcome.of(cohort.samples[used])
        references, levels = steadiest(schema, z), Levels.learn(z, np.zeros(z.shape[1], bool))
        usable = np.concatenate([omic.scaler.sd > 0 for omic in schema.omics.values()]) & ~references
        if not usable.any():
            raise NotApplicableError("No feature differs in five of the samples, so there is no signature.")
        x = levels.of(z[used])
        of_all = Scorer(levels, Linear.learn(x, outcome, PENALTY_OF_ALL))
        return cls(
            schema, cohort, outcome, used, references, forward_selection(x, outcome, usable, longest), of_all
        )

    def panel(self, size: int) -> Panel:
        """The signature of the first features, learnt from those alone, as an assay would give them."""
        columns = with_references(self.schema, self.order[:size], self.references)
        (schema, cohort), reference = narrowed(self.schema, self.cohort, columns), self.references[columns]
        z = relative(schema, schema.standardise(cohort), reference)
        levels = Levels.learn(z, reference)
        linear = Linear.learn(levels.of(z[self.used]) * ~reference, self.outcome)
        return Panel(columns, schema, cohort, Scorer(levels, linear))


def sizes_up_to(longest: int) -> list[int]:
    return [*(size for size in SIZES if size < longest), longest]


def held_out_scores(
    schema: Schema, cohort: Cohort, outcome: Outcome, used: np.ndarray, sizes: list[int], held: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Scale, select and fit without the samples `held`.

    Return their scores, (sizes and then all features) x samples x scores, and the features' order of entry.
    """
    training, new = cohort.take(~held), cohort.take(held)
    scalers = {
        name: replace(omic, scaler=Scaler.learn(training.omics[name], omic.scaler.scale.kind, for_model=True))
        for name, omic in schema.omics.items()
    }
    schema = replace(schema, omics=scalers)
    path, scores = Path.learn(schema, training, outcome, used[~held], max(sizes)), []
    for panel in map(path.panel, sizes):
        scores.append(
            panel.scorer(panel.schema, panel.schema.standardise(selected(schema, new, panel.columns)))
        )
    return np.array([*scores, path.of_all(schema, schema.standardise(new))]), path.order
