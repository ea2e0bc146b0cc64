"""The signature as users meet it."""

import os
import warnings
from collections.abc import Sequence
from copy import copy
from dataclasses import dataclass, replace
from typing import Any, Self, cast

import numpy as np
import pandas as pd
from mudata import MuData

from ...cohort import (
    Cohort,
    Outcome,
    PerOmic,
    Schema,
    checks,
    number,
    one_of,
    quoted,
    read_outcome,
    whole_number,
)
from ...cohort.folds import stratified_folds
from ...results.findings import SCORES
from ...wording import InputError, Option
from ..contract import JOINT
from ..prediction.calibration import LEVEL, ClassCalibration
from ..prediction.outcomes import learnable, own_labels
from ..prediction.supervised import Supervised
from ..supervision import Supervision
from ..transfer.knowledge import Placement
from ..tuning import try_candidates
from .choice import HeldOut
from .line import Line
from .panel import narrowed
from .path import Panel, Path, Scorer, held_out_scores, sizes_up_to

# With more of the weights on gaps, a prediction would be mostly the training mean's.
MOST_LACKING = 1 / 3
LACKING = "values are missing for over a third of the signature"
# The digest of fewer values could be undone by trying them all.
FEWEST_DIGESTED = 8


@dataclass(frozen=True)
class State:
    # Of the panel, among the training features side by side.
    columns: np.ndarray
    scorer: Scorer
    # One or the other.
    calibration: ClassCalibration | None
    line: Line | None
    # The outcome's classes, as the user wrote them.
    labels: list[Any]
    tables: dict[str, pd.DataFrame]


@dataclass(kw_only=True, eq=False, repr=False)
class Signature(Supervised[State]):
    """The fewest features that keep the held-out score, as a model that needs no others.

    Parameters
    ----------
    keep
        The share of the best held-out score's lead over chance that the signature must keep. The best is
        among all sizes, and a ridge model of all features.
    max_features
        The largest size that is tried.
    n_features
        A size to take, in place of the one that `keep` gives.
    n_folds
        The folds, each of which scales, selects and fits anew.
    omics, layer, scale, subject, missing, progress, random_state
        As for :class:`omidient.Omidient`.

    Examples
    --------
    >>> import omidient as om
    >>> mdata = om.datasets.simulate_linear(n_samples=90, n_features=60)
    >>> model = om.Signature(progress=False).fit(mdata[:80], "subtype")
    >>> list(model.predict(mdata[80:]).columns)
    ['prediction', 'label', 'probability', 'class_set']
    """

    key = "signature"
    state_type = State
    # The model of all features is cubic in samples.
    most_samples = 3_000
    fewest_omics = 1
    _places_empty = True
    _out_of_fold = None

    keep: float = 0.95
    max_features: int = 100
    n_features: int | None = None
    n_folds: int = 10

    def _checked_options(self) -> dict[str, Any]:
        if (keep := number("keep", self.keep)) > 1:
            raise InputError(Option("keep"), f" is a share, so at most 1, not {self.keep!r}.")
        size = None if self.n_features is None else whole_number("n_features", self.n_features, least=1)
        return {
            "keep": keep,
            "max_features": whole_number("max_features", self.max_features, least=1),
            "n_features": size,
            "n_folds": whole_number("n_folds", self.n_folds, least=3),
        }

    def fit(self, mdata: MuData, outcome: str | Sequence[str], *, kind: str | None = None) -> Self:
        """Learn to predict a sample column, or a (time, event) pair, from the samples that have it.

        Parameters
        ----------
        kind
            "classes" or "continuous", where the column's type would mislead.
        """
        checks.require_mudata(mdata)
        kinds = ["classes", "binary", "continuous", "survival"]
        target = read_outcome(mdata, outcome, kind and one_of("kind", kind, kinds))

        def learn(model: Self, schema: Schema, cohort: Cohort) -> State:
            state, table = model._learn(target.of(cohort.samples), own_labels(mdata, target), schema, cohort)
            self._held_out, self._out_of_fold = (table, None) if target.classes else (None, table)
            return state

        return self._fit(
            mdata,
            learn,
            samples=target.samples[target.known],
            supervision=lambda _, cohort: Supervision.of(target.columns, cohort),
        )

    def predict(
        self, mdata: MuData, *, level: float = LEVEL, layer: PerOmic = None, harmonise: bool = False
    ) -> pd.DataFrame:
        """Return each sample's `prediction`, from the signature's features alone.

        A class comes with `label`, `probability` and `class_set`, and a number with `lower` and `upper`; both
        are to hold the truth in a share `level` of patients. Survival gives the log hazard relative to the
        average training sample. A sample that lacks too much or does not fit gets a `reason` instead.
        """
        level, state = number("level", level, below=1), self._state
        placement = self._place(mdata, layer, harmonise)
        scores = self._class_scores(mdata, placement)
        columns = state.line.columns(scores, level) if state.line else {}
        if state.calibration:
            called = state.calibration.columns(scores, level)
            columns = {"prediction": np.array(state.labels)[called["label"].codes]} | called
        return placement.withhold(pd.DataFrame(columns, index=mdata.obs_names))

    def save(
        self, path: str | os.PathLike[str], *, subtypes: MuData | None = None, overwrite: bool = False
    ) -> None:
        """Write the model to one file, which knows only its own features. `omidient.load` reads it."""
        taught, omics, shareable = cast(Supervision, self._taught), self.schema_.omics, copy(self)
        digests = {
            name: rows
            for name, rows in (taught.digests or {}).items()
            if len(omics[name].features) >= FEWEST_DIGESTED and omics[name].scaler.scale.kind != "binary"
        }
        shareable._learnt = replace(shareable._fitted, supervision=replace(taught, digests=digests or None))
        super(Signature, shareable).save(path, subtypes=subtypes, overwrite=overwrite)

    @property
    def supervised_(self) -> bool:
        return True

    @property
    def out_of_fold_(self) -> pd.DataFrame | None:
        """For a number or survival, each training sample's held-out prediction. A model file holds none."""
        return self._out_of_fold

    @property
    def dimensions_(self) -> pd.DataFrame:
        """The latent is the linear score: one for each class, in the order of `classes_`, or else one."""
        names = [f"signature_{number + 1}" for number in range(len(self._state.scorer.linear.intercepts))]
        return pd.DataFrame({"block": JOINT, "dimension": names, "omic": "", "group": 0})

    @property
    def diagnostics_(self) -> dict[str, pd.DataFrame]:
        """The tables `summary`, `panel` and `sizes`."""
        return {name: table.copy() for name, table in self._state.tables.items()}

    def bytes_needed(self, cohort: Cohort) -> float:
        """A fold's z-scores with their passing copies, and its Gram matrix."""
        return 28 * len(cohort.samples) * cohort.n_features + 24 * len(cohort.samples) ** 2

    @property
    def _calibration(self) -> ClassCalibration | None:
        return self._state.calibration

    def _class_scores(self, mdata: MuData, placement: Placement) -> np.ndarray:
        return self._latents(placement.cohort)[JOINT]

    def _embed(self, z_scores: list[np.ndarray]) -> dict[str, np.ndarray]:
        return {JOINT: self._state.scorer(self.schema_, z_scores).astype(np.float32)}

    def _kept(self, state: State, schema: Schema, cohort: Cohort) -> tuple[Schema, Cohort]:
        return narrowed(schema, cohort, state.columns)

    def _own_reasons(self, cohort: Cohort) -> np.ndarray | str:
        if not self._judges:
            return ""
        shares = [self._state.scorer.lacking(self.schema_, z_scores) for z_scores in self._z_scores(cohort)]
        return np.where(np.concatenate(shares) > MOST_LACKING, LACKING, "")

    def _learn(
        self, outcome: Outcome, labels: list[Any], schema: Schema, cohort: Cohort
    ) -> tuple[State, pd.DataFrame]:
        used, strata = learnable(outcome), [outcome.values, outcome.events]
        path = Path.learn(schema, cohort, outcome, used, max(self.max_features, self.n_features or 0))
        size = self.n_features and min(self.n_features, len(path.order))
        sizes = sorted({*sizes_up_to(len(path.order)), size or 1})
        folds = stratified_folds(
            len(used), self.n_folds, self.random_state, strata=strata, subjects=cohort.subjects
        )
        splits = [(cohort, outcome, used, sizes, held) for held in folds]
        (results,) = try_candidates(
            held_out_scores,
            [schema],
            splits,
            self.progress,
            "Signature",
            bytes_each=self.bytes_needed(cohort),
        )
        scores, orders = zip(*results, strict=True)
        held_out = HeldOut(np.concatenate(scores, axis=1)[:, np.nonzero(folds)[1].argsort()], outcome, folds)
        merits = held_out.merits()
        choice = sizes.index(size) if size else held_out.smallest(merits, self.keep)
        by_the_others = [
            choice if size else held_out.smallest(held_out.merits(~held), self.keep) for held in folds
        ]
        predictions, figures = held_out.predictions(by_the_others)
        name, fair, _ = SCORES[held_out.metric]
        if self._judges and not figures["score"] >= fair:
            warnings.warn(
                f"The signature predicts {quoted(outcome.columns)} poorly: its held-out {name} is "
                f"{figures['score']:.2f}, so its features may be those of chance.",
                stacklevel=5,
            )
        panel, chosen = path.panel(sizes[choice]), held_out.scores[choice]
        about = {
            "outcome": ", ".join(outcome.columns),
            "n_features": sizes[choice],
            "metric": held_out.metric,
        }
        curve = {"n_features": [*sizes, cohort.n_features], "score": merits}
        tables = {
            "summary": pd.DataFrame([about | figures | {"score_of_all": merits[-1]}]),
            "panel": _panel_table(panel, path.order, [order[: sizes[choice]] for order in orders], outcome),
            "sizes": pd.DataFrame(curve | {"chosen": np.arange(len(merits)) == choice}),
        }
        calibration = ClassCalibration.learn(chosen, outcome.values, outcome.classes) if labels else None
        line = None if labels else Line.learn(chosen[:, 0], outcome)
        return State(panel.columns, panel.scorer, calibration, line, labels, tables), predictions


def _panel_table(
    panel: Panel, order: np.ndarray, of_folds: list[np.ndarray], outcome: Outcome
) -> pd.DataFrame:
    """A row for each feature to measure, in order of entry; the references come last."""
    weights, reference = panel.scorer.linear.weights, panel.scorer.levels.reference
    if outcome.classes:
        direction = np.array(outcome.classes, object)[weights.argmax(axis=1)]
    else:
        words = ("longer", "shorter") if outcome.kind == "survival" else ("lower", "higher")
        direction = np.array(words, object)[(weights[:, 0] > 0).astype(int)] + f" {outcome.columns[0]}"
    sizes = np.linalg.norm(weights, axis=1)
    frequency = np.mean([np.isin(panel.columns, theirs) for theirs in of_folds], axis=0)
    table = pd.DataFrame(
        {
            "omic": [name for name, omic in panel.cohort.omics.items() for _ in omic.features],
            "feature": panel.cohort.features,
            "role": np.where(reference, "reference", "predictor"),
            "high_with": np.where(reference, "", direction),
            "share": (sizes / (sizes.sum() or 1)).astype(float),
            "frequency": np.where(reference, np.nan, frequency),
        }
    )
    entry = pd.Index(order).get_indexer(pd.Index(panel.columns))
    return table.iloc[np.lexsort([entry, reference])].reset_index(drop=True)
