"""The user's class: options, the fit of a MuData, and predictions."""

import logging
from collections.abc import Sequence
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
from ...cohort.disclosure import own_axes
from ...jobs import within_memory
from ...wording import Argument, InputError, Option, Verb
from ..contract import JOINT, Model
from ..supervision import Supervision
from . import fitting, summaries
from .design import edges_of
from .draws import Recipe
from .em import LOOSE, ROUGH
from .likelihoods import KINDS
from .posterior import Posterior, Question
from .predictive import LEVEL

log = logging.getLogger("omidient")

NAMED_RHOS = {"cv": [0.0, 0.1, 0.5, 1.0], "sample": [np.nan]}
# Enough to give a new sample's posterior SD to within a tenth.
STORED_DRAWS, FEWEST_DRAWS = 200, 2


@dataclass(kw_only=True, eq=False, repr=False)
class BayesCOOP(Model[Posterior]):
    """Sparse regression across omics, with credible intervals for effects and calibrated predictions.

    Parameters
    ----------
    mode
        "bootstrap" draws from the posterior. "map" makes one quick fit, without credible intervals.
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
        The draws that are kept, and the folds for tuning and calibration.
    clip
        A new value is held within the feature's usual training range, widened to at least this many
        standard deviations from the mean. None lets any value through.
    max_features
        Of a wider omic, each fold and the final fit keep the features most correlated with the outcome.
    omics, layer, scale, progress, random_state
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
    rho: float | Sequence[float] | str = "cv"
    prior_scales: Sequence[float] | None = None
    jitter: str = "prior"
    by_omic: bool = True
    n_draws: int = 1000
    n_folds: int = 10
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
        return {
            "rho": rhos[0] if len(rhos) == 1 else rhos,
            "prior_scales": pair,
            "jitter": one_of("jitter", self.jitter, ["prior", "selection"]),
            "by_omic": bool(self.by_omic),
            "n_draws": whole_number("n_draws", self.n_draws, least=10),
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
        subject: str | None = None,
        exposure: str | None = None,
    ) -> Self:
        """Learn to predict a sample column, or a (time, event) pair, from the samples that have it.

        Parameters
        ----------
        kind
            "continuous", "binary", "count" or "survival". All but "count" are recognised.
        covariates
            Sample columns that enter unpenalised. New samples need them too.
        subject
            A column that ties repeated samples together: they share a fold and a bootstrap weight.
        exposure
            A column to which a count is proportional, such as the time observed.
        """
        checks.require_mudata(mdata)
        given = read_outcome(mdata, outcome, kind)
        if given.kind not in KINDS:
            raise InputError(
                f"{quoted(given.columns)} holds the classes {quoted(given.classes)}, and BayesCOOP tells "
                "only two apart. Make a column of one class against the rest, or use ",
                Verb("deepview"),
                ".",
            )
        if exposure is not None and given.kind != "count":
            raise InputError(
                f"The exposure {exposure!r} needs a count as the outcome. Pass ",
                Argument("kind", "count"),
                ".",
            )
        known = given.samples[given.known]
        question = Question(
            given.columns,
            given.kind,
            given.classes,
            Covariates.learn(mdata, covariates, known).without_rare_levels(mdata, known),
            exposure,
        )
        if leaked := set(question.covariates.levels) & set(given.columns):
            raise ValueError(f"{quoted(leaked)} is the outcome, so it cannot be a covariate too.")

        def learn(model: Self, schema: Schema, cohort: Cohort) -> Posterior:
            state, self._out_of_fold = model._learn(mdata, question, given, subject, schema, cohort)
            return state

        return self._fit(
            mdata, learn, samples=known, supervision=lambda _, cohort: Supervision.of(given.columns, cohort)
        )

    def predict(
        self, mdata: MuData, *, level: float = LEVEL, layer: PerOmic = None, harmonise: bool = False
    ) -> pd.DataFrame:
        """Return `prediction`, `lower` and `upper` for each sample, from any subset of the training omics.

        A continuous outcome or a count has a prediction interval, which is to hold the observed value.
        A binary outcome gives the probability of the second class, and the likelier `label`; survival gives
        the log hazard relative to the average training sample. Those two have credible intervals.
        A sample that does not fit the model gets a `reason` instead; see `transform`.
        """
        level = number("level", level, below=1)
        state, tables, start = self._state, [], 0
        checks.require_mudata(mdata)
        covariates = _covariate_values(state.question, mdata, mdata.obs_names).to_numpy()
        offsets = state.question.offsets(mdata, mdata.obs_names)
        placement = self._place(mdata, layer, harmonise)
        for z_scores in self._z_scores(placement.cohort):
            rows = slice(start, start := start + len(z_scores[0]))
            tables.append(state.predict(state.moments(covariates[rows], z_scores), offsets[rows], level))
        return placement.withhold(pd.concat(tables).set_axis(mdata.obs_names))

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

        `frequency` is the share of draws that use the feature. It is `selected` if most do, with one sign;
        `coefficient` is then the median draw, and otherwise 0. `lower` and `upper` bound 95% of the draws.
        Predictions use the `mean`, whose Monte Carlo error is `mc_error`.
        """
        state, tables = self._state, {}
        effects, edges = pd.DataFrame(state.effects, columns=summaries.EFFECTS), edges_of(state.terms)
        for v, (omic, features) in enumerate(self.features_.items(), start=1):
            table = effects[edges[v] : edges[v + 1]].set_axis(features.sort_values()[state.terms[v].columns])
            # A feature that was constant or screened out is one that no draw used.
            table = table.reindex(features, fill_value=0.0)
            tables[omic] = table.assign(selected=table["coefficient"] != 0)
        return tables

    @property
    def coefficients_(self) -> pd.DataFrame:
        """`feature_tables_` as one table with `omic` and `feature`, the largest mean effect first."""
        table = pd.concat(self.feature_tables_, names=["omic", "feature"]).reset_index()
        return table.sort_values("mean", key=abs, ascending=False, kind="stable", ignore_index=True)

    @property
    def dimensions_(self) -> pd.DataFrame:
        """The latent has a column for each omic: its contribution to the linear predictor."""
        omics = list(self.schema_.omics)
        names = [f"{omic}_contribution" for omic in omics]
        return pd.DataFrame({"block": JOINT, "dimension": names, "omic": omics, "group": 0})

    @property
    def diagnostics_(self) -> dict[str, pd.DataFrame]:
        """The tables `summary`, `inclusion`, `covariates`, `tuning` and `draws`."""
        return {name: table.copy() for name, table in self._state.tables.items()}

    def bytes_needed(self, cohort: Cohort) -> float:
        """The z-scores and a passing copy; for the screened terms, a fold's design and the draws."""
        n, widths = len(cohort.samples), [len(omic.features) for omic in cohort.omics.values()]
        n_terms = sum(min(width, self.max_features or width) for width in widths)
        return 10 * n * sum(widths) + (22 * n + 8 * self.n_draws) * n_terms

    def _learn(
        self,
        mdata: MuData,
        question: Question,
        outcome: Outcome,
        subject: str | None,
        schema: Schema,
        cohort: Cohort,
    ) -> tuple[Posterior, pd.DataFrame]:
        if question.kind == "survival":
            cohort = cohort.take(outcome.of(cohort.samples).values.argsort(kind="stable"))
        target = question.target(mdata, outcome.of(cohort.samples), subject)
        covariates = _covariate_values(question, mdata, cohort.samples)
        tables = [covariates.to_numpy(), *schema.standardise(cohort)]
        plan = self._plan(min(omic.n_samples for omic in schema.omics.values()))
        with within_memory(self.bytes_needed(cohort)):
            fitted = fitting.fit(tables, target, plan, self.progress)
        effects = summaries.effects(fitted.draws)
        results = summaries.describe(fitted, effects, target, outcome, list(schema.omics), covariates.columns)
        deviations = fitted.draws.deviations(plan.n_stored)
        state = Posterior(question, fitted.terms, effects.to_numpy(), deviations, fitted.calibration, results)
        held_out = state.predict(fitted.held_out, target.offset).set_axis(cohort.samples)
        return state, held_out.assign(**_observed(outcome.of(cohort.samples))).sort_index()

    def _plan(self, n_samples: int) -> fitting.Plan:
        single, fixed = self.mode == "map", self.prior_scales is not None
        rhos = NAMED_RHOS[self.rho] if isinstance(self.rho, str) else np.unique(self.rho).tolist()
        jitter, precision = None if single else self.jitter, LOOSE if fixed else ROUGH
        return fitting.Plan(
            recipe=Recipe(jitter, self.by_omic, scaled_start=single and fixed, precision=precision),
            rhos=rhos,
            prior_scales=list(self.prior_scales) if self.prior_scales else None,
            n_draws=None if single else self.n_draws,
            # Each stored draw is an axis over the features, as is each column of the effects.
            n_stored=min(STORED_DRAWS, max(own_axes(n_samples) - len(summaries.EFFECTS), FEWEST_DRAWS)),
            n_folds=self.n_folds,
            max_features=self.max_features,
            clip=self.clip,
            seed=self.random_state,
        )

    def _embed(self, z_scores: list[np.ndarray]) -> dict[str, np.ndarray]:
        state = self._state
        no_covariates = np.full((len(z_scores[0]), state.terms[0].columns.max(initial=-1) + 1), np.nan)
        parts, _ = state.calibration.complete(state.moments(no_covariates, z_scores))
        return {JOINT: parts[:, 1:].astype(np.float32)}


def _covariate_values(question: Question, mdata: MuData, samples: pd.Index) -> pd.DataFrame:
    values = question.covariates.matrix(mdata).loc[samples]
    if (unknown := values.isna().any(axis=1)).any():
        log.info(
            "A covariate is unknown or new for %s; its training mean stands in.", quoted(samples[unknown])
        )
    return values


def _observed(outcome: Outcome) -> dict[str, Any]:
    if outcome.kind == "binary":
        return {"observed": pd.Categorical.from_codes(outcome.values.astype(int), pd.Index(outcome.classes))}
    return {"observed": outcome.values} | ({"event": outcome.events} if outcome.kind == "survival" else {})


def _numbers(name: str, given: object) -> list[float]:
    values = np.ravel(np.array(given, object)).tolist()
    if not values or not all(isinstance(value, Real) and 0 <= float(value) < np.inf for value in values):
        raise InputError(Option(name), f" takes finite numbers of at least 0, not {given!r}.")
    return [float(value) for value in values]
