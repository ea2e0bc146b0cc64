"""Random search. Every trial runs all three stages without the samples that score it."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
import pandas as pd
import torch
from mudata import MuData
from torch import Tensor

from ...cohort import Outcome, Schema, quoted, read_outcome
from ...wording import InputError, Option
from ..progress import Progress
from ..training import Trainer
from ..tuning import candidates, try_candidates
from .embedding import Embedding
from .predictor import held_out_folds, metric, predict_at_costs, score
from .ranking import best_features, score_features
from .settings import Settings, checked

SPACE: dict[str, list[float]] = {
    "n_components": [4, 8, 16, 32],
    "sparsity": [0.01, 0.1, 0.3],
    "learning_rate": [0.002, 0.005, 0.01],
    "code_rate": [0.003, 0.01, 0.03],
}
SEARCHABLE = ("n_features", *SPACE, "n_steps", "cost")
HIDDEN_SHARE = 0.2


def checked_space(space: Mapping[str, Any]) -> dict[str, list[float]]:
    option = Option("search_space")
    if unknown := set(space) - set(SEARCHABLE):
        raise InputError(option, f" names {quoted(unknown)}; it can vary {quoted(SEARCHABLE, 20)}.")
    lists = {name: np.atleast_1d(np.array(values, object)).tolist() for name, values in space.items()}
    if empty := [name for name, values in lists.items() if not values]:
        raise InputError(option, f" gives no value for {quoted(empty)}. Give some, or leave it out.")
    return {name: [checked(name, value) for value in values] for name, values in lists.items()}


@dataclass(frozen=True)
class Search:
    """The samples and what all trials share. Samples beyond those of `subjects` are a tuning set."""

    omics: list[Tensor]
    outcome: Outcome | None
    subjects: np.ndarray
    laplacians: list[Tensor | None]
    costs: Sequence[float]
    device: torch.device
    seed: int

    def scored_on(self, tuning: MuData, schema: Schema, most_samples: int) -> Self:
        """The search with a tuning set in place of folds."""
        cohort, outcome = schema.match(tuning), self.outcome
        if outcome is None:
            cohort = cohort.at_most(most_samples, self.seed)
        else:
            theirs = read_outcome(tuning, outcome.columns, "classes" if outcome.classes else outcome.kind)
            cohort = cohort.take(theirs.known).at_most(most_samples, self.seed)
            outcome = _stacked(outcome, theirs.of(cohort.samples))
        pairs = zip(self.omics, schema.standardise(cohort), strict=True)
        omics = [torch.cat([ours, torch.from_numpy(theirs)]) for ours, theirs in pairs]
        return replace(self, omics=omics, outcome=outcome)

    def refits(
        self, trials: list[Settings], held: np.ndarray
    ) -> Iterator[tuple[Settings, Embedding, list[Tensor], list[Tensor]]]:
        """Each trial, its embedding without the samples `held`, and the others' z-scores and theirs."""
        training, new = map(list, zip(*(_split(omic, held) for omic in self.omics), strict=True))
        trainer = Trainer(self.device, torch.Generator().manual_seed(self.seed), lambda: None)
        scores, _ = score_features(training, self.laplacians, trials[0], trainer)
        after_ranking = trainer.generator.get_state()
        for trial in trials:
            trainer.generator.set_state(after_ranking)
            embedding, _ = Embedding.learn(training, best_features(scores, trial.n_kept), trial, trainer)
            yield trial, embedding, training, new

    def best(self, options: dict[str, Any], widths: dict[str, int]) -> tuple[Settings, pd.DataFrame]:
        """The best settings within a model's `options`, and the table of trials, best first."""
        usual = {name: own for name, own in SPACE.items() if name != "n_components" or not options[name]}
        # Each trial tries all the costs, on the same codes.
        space = {name: own for name, own in (options["search_space"] or usual).items() if name != "cost"}
        drawn = candidates(space, options["n_trials"], self.seed)
        trials = [Settings.resolve(options | trial, widths) for trial in drawn]
        table = pd.DataFrame(drawn).join(self.run(trials, options["progress"]))
        table = table.sort_values("score", ascending=False, kind="stable")
        return trials[table.index[0]], table.reset_index(drop=True)

    def run(self, trials: list[Settings], progress: Progress) -> pd.DataFrame:
        """A row for each trial: its `score` over all held-out samples, and the best `cost`."""
        tuning = np.arange(len(self.omics[0])) >= len(self.subjects)
        folds = [tuning] if tuning.any() else held_out_folds(self.subjects, self.outcome, self.seed)
        # Trials that differ in `n_kept` alone share their first stage.
        groups: dict[Settings, list[Settings]] = {}
        for trial in dict.fromkeys(trials):
            groups.setdefault(replace(trial, n_kept=()), []).append(trial)
        results = try_candidates(_try, groups.values(), [(self, held) for held in folds], progress, "Search")
        by_group, held_out = dict(zip(groups, results, strict=True)), np.nonzero(folds)[1]
        rows: list[dict[str, Any]] = []
        for trial in trials:
            values = np.concatenate([fold[trial] for fold in by_group[replace(trial, n_kept=())]])
            if self.outcome is None:
                rows.append(
                    {"metric": "reconstruction", "score": 1 - values[:, 0].sum() / values[:, 1].sum()}
                )
                continue
            scores = score(self.outcome.of(self.outcome.samples[held_out]), values)
            cost = self.costs[int(scores.argmax())]
            rows.append({"cost": cost, "metric": metric(self.outcome), "score": scores.max()})
        return pd.DataFrame(rows)


def _stacked(ours: Outcome, theirs: Outcome) -> Outcome:
    values = theirs.values
    if ours.classes:
        if unknown := set(theirs.classes) - set(ours.classes):
            raise ValueError(
                f"The tuning samples have the classes {quoted(unknown)}, which the training samples lack. "
                f"Spell them as in training: {quoted(ours.classes)}."
            )
        values = pd.Index(ours.classes).get_indexer(pd.Index(theirs.classes))[values.astype(int)]
    values, events = np.concatenate([ours.values, values]), np.concatenate([ours.events, theirs.events])
    # Two cohorts may number their samples alike.
    return replace(ours, samples=pd.RangeIndex(len(values)), values=values, events=events)


def _try(trials: list[Settings], search: Search, held: np.ndarray) -> dict[Settings, np.ndarray]:
    """For each held-out sample, its prediction at each cost; without an outcome, its `_hidden_errors`."""
    results = {}
    for trial, embedding, training, new in search.refits(trials, held):
        if search.outcome is None:
            results[trial] = _hidden_errors(embedding, new, search.seed)
        else:
            known = search.outcome.of(search.outcome.samples[~held])
            codes, placed = embedding.place(training), embedding.place(new)
            results[trial] = predict_at_costs(codes, known, placed, search.costs, search.seed)
    return results


def _split(omic: Tensor, held: np.ndarray) -> tuple[Tensor, Tensor]:
    """The training and the held-out rows, standardised anew by the former."""
    training, new = omic[torch.from_numpy(~held)], omic[torch.from_numpy(held)]
    mean = training.nanmean(dim=0).nan_to_num()
    sd = training.sub_(mean).square().nanmean(dim=0).sqrt()
    sd = sd.where(sd > 1e-4, torch.inf)
    return training.div_(sd), new.sub_(mean).div_(sd)


def _hidden_errors(embedding: Embedding, omics: list[Tensor], seed: int) -> np.ndarray:
    """Each sample's squared error on entries that are hidden while it is placed: ours, and the mean's.

    Trials are judged on the same entries of all features; one that was not kept is predicted by its mean.
    """
    generator = torch.Generator().manual_seed(seed)
    masks = [torch.rand(omic.shape, generator=generator) < HIDDEN_SHARE for omic in omics]
    codes = embedding.place([omic.masked_fill(m, torch.nan) for omic, m in zip(omics, masks, strict=True)])
    errors = torch.zeros(len(codes), 2, dtype=torch.float64)
    for omic, mask, kept, fitted in zip(omics, masks, embedding.kept, embedding.decode(codes), strict=True):
        hidden = omic.masked_fill(~mask, torch.nan)
        errors[:, 1] += hidden.square().nansum(dim=1)
        hidden[:, kept] -= fitted
        errors[:, 0] += hidden.square().nansum(dim=1)
    return errors.numpy()
