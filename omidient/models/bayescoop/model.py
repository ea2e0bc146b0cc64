"""The user's class: options, the fit of a MuData, and predictions."""

import logging
import warnings
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from numbers import Real
from typing import Any, Self

import numpy as np
import pandas as pd
from mudata import MuData

from ...cohort import (
    Cohort,
    Covariates,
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
from ...cohort.subjects import SubjectOption, renumbered
from ...jobs import within_memory
from ...wording import Argument, InputError, NotApplicableError, Option
from ..contract import JOINT
from ..prediction.calibration import LEVEL, ClassCalibration
from ..prediction.supervised import Supervised
from ..supervision import Supervision
from ..transfer.knowledge import Placement
from . import fitting
from .learning import Learnt, conclude
from .planning import plan_of
from .posterior import Posterior, Question
from .predictive import Moments

log = logging.getLogger("omidient")

# Alone, the draws must predict as well.
DRAWS_BESIDE_DENSE, DRAWS_ALONE = 200, 1000


@dataclass(kw_only=True, eq=False, repr=False)
class BayesCOOP(Supervised[Posterior]):
    """Calibrated prediction from several omics, with selected features and their credible intervals.

    Parameters
    ----------
    mode
        "bootstrap" draws from the posterior. "map" makes one quick fit, without credible intervals.
    dense
        Whether ridge regressions are stacked with the sparse one, for a signal that is spread over many
        features. By default they are, unless `prior_scales` are given.
    rho
        How strongly the omics' predictions must agree: 0 is early fusion, and 1 late fusion of two omics.
        Give one value, or several for cross-validation; "cv" stands for 0, 0.1, 0.5 and 1. "sample" draws
        rho from the published conditional, in one chain that first discards a tenth as many draws.
    prior_scales
        The Laplace scales of spike and slab, in the outcome's unit. By default the prior is tuned by
        cross-validation, and the unit does not matter.
    jitter
        "prior" moves the prior's centre in each draw, as the paper does. "selection" moves it only for the
        choice between spike and slab, as the authors' package does.
    by_omic
        Whether each omic has an inclusion rate of its own.
    n_draws, n_folds
        The draws that are kept, by default 200, or 1000 without a dense part; and the folds for tuning,
        stacking and calibration.
    clip
        A new value is held within the feature's usual training range, widened to at least this many
        standard deviations from the mean. Beside a dense part, a long tail is drawn in first.
        None lets any value through as it is.
    max_features
        Of a wider omic, each fold and the final fit keep the features most correlated with the outcome.
    omics, layer, scale, subject, progress, random_state
        As for :class:`omidient.Omidient`.

    Examples
    --------
    >>> import omidient as om
    >>> mdata = om.datasets.simulate(n_samples=60, n_features={"mrna": 20, "meth": 10})
    >>> mdata.obs["score"] = mdata.obsm["gradients"][:, 0]
    >>> model = om.BayesCOOP(mode="map", progress=False).fit(mdata[:50], "score")
    >>> list(model.predict(mdata[50:]).columns)
    ['prediction', 'lower', 'upper']
    """

    key = "bayescoop"
    state_type = Posterior

    mode: str = "bootstrap"
    dense: bool | None = None
    rho: float | Sequence[float] | str = "cv"
    prior_scales: Sequence[float] | None = None
    jitter: str = "prior"
    by_omic: bool = True
    n_draws: int | None = None
    n_folds: int = 5
    clip: float | None = 3.0
    max_features: int | None = 5000

    def _checked_options(self) -> dict[str, Any]:
        mode, most = one_of("mode", self.mode, ["bootstrap", "map"]), self.max_features
        named = ["cv"] if mode == "map" else ["cv", "sample"]
        rhos: list[Any] = (
            [one_of("rho", self.rho, named, also="numbers or ")]
            if isinstance(self.rho, str)
            else _numbers("rho", self.rho)
        )
        pair = None if self.prior_scales is None else _numbers("prior_scales", self.prior_scales)
        if pair and not (len(pair) == 2 and 0 < pair[0] <= pair[1]):
            rule = f" must be (spike, slab), with 0 < spike <= slab, not {self.prior_scales!r}."
            raise InputError(Option("prior_scales"), rule)
        if self.dense not in (None, True, False):
            raise InputError(Option("dense"), f" must be true or false, not {self.dense!r}.")
        dense = pair is None if self.dense is None else bool(self.dense)
        n_draws = (DRAWS_BESIDE_DENSE if dense else DRAWS_ALONE) if self.n_draws is None else self.n_draws
        return {
            "dense": dense,
            "rho": rhos[0] if len(rhos) == 1 else rhos,
            "prior_scales": pair,
            "jitter": one_of("jitter", self.jitter, ["prior", "selection"]),
            "by_omic": bool(self.by_omic),
            "n_draws": whole_number("n_draws", n_draws, least=10),
            "n_folds": whole_number("n_folds", self.n_folds, least=2),
            "clip": None if self.clip in (None, np.inf) else _numbers("clip", [self.clip])[0],
            "max_features": None if most is None else whole_number("max_features", most, least=1),
        }

    def fit(
        self,
        mdata: MuData,
        outcome: str | Sequence[str],
        *,
        kind: str | None = None,
        covariates: str | Sequence[str] | None = None,
        subject: SubjectOption = None,
        exposure: str | None = None,
    ) -> Self:
        """Learn to predict a sample column, or a (time, event) pair, from the samples that have it.

        Parameters
        ----------
        kind
            "continuous", "binary", "classes", "count" or "survival". All but "count" are recognised.
        covariates
            Sample columns that enter unpenalised. New samples need them too.
        subject
            A column that ties repeated samples together: they share a fold and a bootstrap weight.
        exposure
            A column to which a count is proportional, such as the time observed.
        """
        checks.require_mudata(mdata)
        given = read_outcome(mdata, outcome, kind)
        if exposure is not None and given.kind != "count":
            raise InputError(
                f"The exposure {exposure!r} needs a count as the outcome. Pass ",
                Argument("kind", "count"),
                ".",
            )
        known = given.samples[given.known]
        coded = Covariates.learn(mdata, covariates, known).without_rare_levels(mdata, known)
        question = Question.of(given, coded, exposure)
        if leaked := set(question.covariates.levels) & set(given.columns):
            raise ValueError(f"{quoted(leaked)} is the outcome, so it cannot be a covariate too.")

        def learn(model: Self, schema: Schema, cohort: Cohort) -> Posterior:
            state, self._out_of_fold, self._held_out = model._learn(mdata, question, given, schema, cohort)
            return state

        def supervision(_: Schema, cohort: Cohort) -> Supervision:
            return Supervision.of(given.columns, cohort)

        return self._fit(mdata, learn, samples=known, subject=subject, supervision=supervision)

    def predict(
        self,
        mdata: MuData,
        *,
        level: float = LEVEL,
        times: float | Sequence[float] | None = None,
        layer: PerOmic = None,
        harmonise: bool = False,
    ) -> pd.DataFrame:
        """Return a `prediction` for each sample, from any subset of the training omics.

        For a continuous outcome or a count, `lower` and `upper` are to hold the observed value.
        Classes get the likeliest `label`, its `probability`, and the `class_set` that cannot be ruled out at
        this `level`; the `prediction` is that label, or of two classes the probability of the second.
        Survival gives the log hazard relative to the average training sample, and a column such as
        `survival_365` for each of `times`. For that hazard and that probability, `lower` and `upper` are
        a credible interval. A sample that does not fit the model gets a `reason` instead; see `transform`.
        """
        level, state = number("level", level, below=1), self._state
        checks.require_mudata(mdata)
        offsets, placement = (
            state.question.offsets(mdata, mdata.obs_names),
            self._place(mdata, layer, harmonise),
        )
        tables = [
            state.predict(moments, offsets[rows], level) for rows, moments in self._moments(mdata, placement)
        ]
        table = pd.concat(tables).set_axis(mdata.obs_names)
        if times is not None:
            curves = self._curves(table["prediction"], times)
            table = table.join(curves.rename(columns=lambda time: f"survival_{time:.10g}"))
        return placement.withhold(table)

    def predict_survival(
        self,
        mdata: MuData,
        times: float | Sequence[float] | None = None,
        *,
        layer: PerOmic = None,
        harmonise: bool = False,
    ) -> pd.DataFrame:
        """Return each sample's probability of being free of the event, a column for each of `times`.

        They are in the unit of the training times, and by default span the follow-up. Later ones are NaN.
        """
        return self._curves(self.predict(mdata, layer=layer, harmonise=harmonise)["prediction"], times)

    @property
    def supervised_(self) -> bool:
        return True

    @property
    def out_of_fold_(self) -> pd.DataFrame:
        """Like `predict`, for each training sample from the fit that did not see it, beside `observed`."""
        if self._state and "_out_of_fold" not in vars(self):
            raise AttributeError(
                "A model file holds no samples: out_of_fold_ exists only straight after a fit."
            )
        return self._out_of_fold.copy()

    @property
    def feature_tables_(self) -> dict[str, pd.DataFrame]:
        """Each feature's effect per standard deviation on its fitting scale.

        Predictions use `stacked`, or without a dense part `mean`. The rest describes the sparse part's draws.
        `frequency` is the share of them that use the feature. It is `selected` if most do, with one sign;
        `coefficient` is then the median draw, and otherwise 0. `lower` and `upper` bound 95% of the draws,
        and their `mean` has the Monte Carlo error `mc_error`. Of many classes, all these are for the `class`
        that the feature marks most, and `stacked_1` and so on for each class of the table `classes`.
        """
        return {
            omic: self._state.feature_table(block, features).drop(
                columns=[] if self.options_["dense"] else "stacked"
            )
            for block, (omic, features) in enumerate(self.features_.items(), start=1)
        }

    @property
    def coefficients_(self) -> pd.DataFrame:
        """`feature_tables_` as one table with `omic` and `feature`, the largest mean effect first."""
        table = pd.concat(self.feature_tables_, names=["omic", "feature"]).reset_index()
        sizes = [name for name in ("mean", "stacked") if name in table]
        return table.sort_values(sizes, key=abs, ascending=False, kind="stable", ignore_index=True)

    @property
    def dimensions_(self) -> pd.DataFrame:
        """The latent has a column for each omic, and of many classes for each: its part of the predictor."""
        n_columns = len(self._state.coefficients)
        endings = [f"_{number + 1}" for number in range(n_columns)] if n_columns > 1 else [""]
        rows = [
            (JOINT, f"{omic}_contribution{end}", omic, 0) for end in endings for omic in self.schema_.omics
        ]
        return pd.DataFrame(rows, columns=["block", "dimension", "omic", "group"])

    @property
    def diagnostics_(self) -> dict[str, pd.DataFrame]:
        """`summary`, `inclusion`, `covariates`, `tuning`, `draws`; at times `classes` and `added_value`."""
        return {name: table.copy() for name, table in self._state.tables.items()}

    def bytes_needed(self, cohort: Cohort) -> float:
        """The z-scores and their design; for the screened terms, the folds' designs and the draws."""
        n, widths = len(cohort.samples), [len(omic.features) for omic in cohort.omics.values()]
        n_terms = sum(min(width, self.max_features or width) for width in widths)
        return 14 * n * sum(widths) + (30 * n + 8 * (self.n_draws or DRAWS_ALONE)) * n_terms

    def _learn(
        self, mdata: MuData, question: Question, outcome: Outcome, schema: Schema, cohort: Cohort
    ) -> Learnt:
        if question.kind == "survival":
            cohort = cohort.take(outcome.of(cohort.samples).values.argsort(kind="stable"))
        targets = question.targets(mdata, outcome.of(cohort.samples), renumbered(cohort.subjects))
        covariates = _covariate_values(question, mdata, cohort.samples)
        plan = plan_of(self, [omic.n_samples for omic in schema.omics.values()], len(targets))
        with within_memory(self.bytes_needed(cohort)):
            fitted = fitting.fit(
                [covariates.to_numpy(), *schema.standardise(cohort)], targets, plan, self.progress
            )
        return conclude(
            fitted, question, targets, plan, outcome, cohort.samples, list(schema.omics), covariates.columns
        )

    def _embed(self, z_scores: list[np.ndarray]) -> dict[str, np.ndarray]:
        return {JOINT: self._state.contributions(z_scores)}

    def _moments(self, mdata: MuData, placement: Placement) -> Iterator[tuple[slice, list[Moments]]]:
        covariates, start = _covariate_values(self._state.question, mdata, mdata.obs_names).to_numpy(), 0
        for z_scores in self._z_scores(placement.cohort):
            rows = slice(start, start := start + len(z_scores[0]))
            yield rows, self._state.moments(covariates[rows], z_scores)

    @property
    def _calibration(self) -> ClassCalibration | None:
        return self._state.classes

    @property
    def _columns_needed(self) -> list[str]:
        return list(self._state.question.covariates.levels)

    def _class_scores(self, mdata: MuData, placement: Placement) -> np.ndarray:
        state, blocks = self._state, self._moments(mdata, placement)
        return np.vstack([state.question.class_scores(state.calibrations, moments) for _, moments in blocks])

    def _curves(self, log_hazards: pd.Series, times: float | Sequence[float] | None) -> pd.DataFrame:
        if not (baseline := self._state.baseline):
            raise NotApplicableError(
                "This model has no survival curves: its outcome is not a time to an event, or it was saved "
                "by a release that kept no baseline hazard. Fit it to a time and an event."
            )
        asked = baseline.times if times is None else pd.unique(np.array(_numbers("times", times)))
        if asked.max() > baseline.times[-1]:
            late = f"Too few training samples were followed beyond {baseline.times[-1]:.4g}"
            warnings.warn(f"{late}, so survival at later times is left empty.", stacklevel=3)
        curves = baseline.survival(log_hazards.to_numpy(float), asked)
        return pd.DataFrame(curves, log_hazards.index, pd.Index(asked, name="time"))


def _covariate_values(question: Question, mdata: MuData, samples: pd.Index) -> pd.DataFrame:
    values = question.covariates.matrix(mdata).loc[samples]
    if (unknown := values.isna().any(axis=1)).any():
        log.info(
            "A covariate is unknown or new for %s; its training mean stands in.", quoted(samples[unknown])
        )
    return values


def _numbers(name: str, given: object) -> list[float]:
    values = np.ravel(np.array(given, object)).tolist()
    if not values or not all(isinstance(value, Real) and 0 <= float(value) < np.inf for value in values):
        raise InputError(Option(name), f" takes finite numbers of at least 0, not {given!r}.")
    return [float(value) for value in values]
