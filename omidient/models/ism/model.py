"""ISM and ILSM as users meet them."""

import warnings
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
import pandas as pd

from ...cohort import Cohort, Schema, number, one_of, whole_number
from ...cohort.disclosure import own_axes
from ...wording import InputError, Message, Option
from ..contract import JOINT, Unsupervised
from ..progress import tracking
from .encoding import NORMALISATIONS, Encoding, encodings
from .integration import Factors, Settings, integrate, integrate_latents, of_many_patients
from .panel import on_all_columns, panel_of
from .projection import project
from .solver import View, joint_equations, lengths

SPARSITY, BALANCE = 0.8, 0.5


@dataclass(frozen=True)
class State:
    # For each omic, factors x encoded columns. A factor has unit length over all omics.
    loadings: list[np.ndarray]
    # Factors x omics; each row sums to 1.
    omic_weights: np.ndarray
    mean_scores: np.ndarray
    # Sums of squares of each omic, normalised but not balanced: all, about the means, and unexplained.
    total: np.ndarray
    spread: np.ndarray
    residual: np.ndarray
    history: pd.DataFrame

    @property
    def error(self) -> float:
        return float(np.sqrt(self.residual.sum() / self.total.sum()))

    @classmethod
    def of(cls, factors: Factors, history: pd.DataFrame, views: list[View], balanced: list[float]) -> Self:
        """Put the factors' sizes in the scores, where they bear on distances, and the strongest first."""
        length = lengths(np.hstack(factors.loadings))
        scores, loadings = factors.scores * length, [part / length for part in factors.loadings]
        # A sample counts towards a factor's mean as far as that factor was measured in it.
        seen = np.broadcast_to(np.einsum("kkj->kj", joint_equations(views, loadings)[0]), scores.shape)
        mean = (scores * seen).sum(axis=1) / seen.sum(axis=1).clip(1e-20)
        order = np.argsort(-(scores**2 * seen).sum(axis=1), kind="stable")
        weights = factors.weights * np.column_stack([part.any(axis=1) for part in loadings])
        weights /= weights.sum(axis=1, keepdims=True).clip(1e-20)
        squares = [(v.total, v.spread(), v.residual(scores, p)) for v, p in zip(views, loadings, strict=True)]
        total, spread, residual = np.transpose(squares) / np.square(balanced)
        return cls(
            [p[order] for p in loadings], weights[order], mean[order], total, spread, residual, history
        )


@dataclass(kw_only=True, eq=False, repr=False)
class ISM(Unsupervised[State]):
    """The Integrated Sources Model: sparse non-negative factors, with a weight for each omic.

    Parameters
    ----------
    n_components
        The number of factors. `omidient.tl.ism_rank` helps to choose it.
    n_embedding
        The width at which each omic is embedded before they are joined; by default `n_components`.
    sparsity
        Loadings below this share of a factor's m-th largest are zeroed, m being its effective number of
        features. From 0, for none, to 1.
    n_starts
        One start from singular vectors and the rest random. The one that fits best is kept.
    n_rounds
        The most rounds of straightening, which makes loadings sparser. It ends sooner once they settle or
        the error has grown by 2%.
    normalise
        "range" maps each feature's training range to [0, 1]. "max" divides by its largest size and "none"
        leaves it; both split a signed feature into its positive and its negative part. The ends of the
        range are the means of the five outermost values.
    balance
        At 0 every feature counts the same, at 1 every omic.
    omics, layer, scale, missing, subject, progress, random_state
        As for :class:`omidient.Omidient`.

    Examples
    --------
    >>> import omidient as om
    >>> mdata = om.datasets.simulate(n_samples=60, n_features={"mrna": 40, "meth": 30})
    >>> model = om.ISM(n_components=4, progress=False).fit(mdata[:50])
    >>> model.transform(mdata[50:]).shape, model.loadings_["meth"].shape
    ((10, 4), (30, 4))
    """

    key = "ism"
    state_type = State

    n_components: int = 10
    n_embedding: int | None = None
    sparsity: float = SPARSITY
    n_starts: int = 3
    n_rounds: int = 20
    normalise: str = "range"
    balance: float = BALANCE

    def _checked_options(self) -> dict[str, Any]:
        width = self.n_embedding
        return {
            "n_components": whole_number("n_components", self.n_components, least=2),
            "n_embedding": None if width is None else whole_number("n_embedding", width, least=2),
            "sparsity": number("sparsity", self.sparsity, zero=True, most=1),
            "n_starts": whole_number("n_starts", self.n_starts, least=1),
            "n_rounds": whole_number("n_rounds", self.n_rounds, least=0),
            "normalise": one_of("normalise", self.normalise, NORMALISATIONS),
            "balance": number("balance", self.balance, zero=True, most=1),
        }

    @property
    def loadings_(self) -> dict[str, pd.DataFrame]:
        """Features x factors for each omic: scores times loadings approximate the normalised features."""
        tables = {}
        parts = zip(self.features_.items(), self._encodings, self._state.loadings, strict=True)
        for (omic, features), encoding, loadings in parts:
            values = encoding.by_feature(loadings, len(features))
            tables[omic] = pd.DataFrame(values, features.sort_values(), self._names).loc[features]
        return tables

    @property
    def error_(self) -> float:
        """The norm of the residual over that of the normalised training data, on observed entries."""
        return self._state.error

    @property
    def feature_tables_(self) -> dict[str, pd.DataFrame]:
        return self.loadings_

    @property
    def dimensions_(self) -> pd.DataFrame:
        return pd.DataFrame({"block": JOINT, "dimension": self._names, "omic": "", "group": 0})

    @property
    def diagnostics_(self) -> dict[str, pd.DataFrame]:
        omics, state = list(self.schema_.omics), self._state
        fit = {
            "omic": omics,
            "error": np.sqrt(state.residual / state.total),
            "r2": 1 - state.residual / np.where(state.spread > 1e-6 * state.total, state.spread, np.nan),
            "zero_share": [(part == 0).mean() for part in state.loadings],
        }
        weights = {
            "dimension": [name for name in self._names for _ in omics],
            "omic": omics * len(self._names),
            "weight": state.omic_weights.ravel().tolist(),
            "n_features": np.column_stack([(part > 0).sum(axis=1) for part in state.loadings]).ravel(),
        }
        return {
            "fit": pd.DataFrame(fit),
            "omic_weights": pd.DataFrame(weights),
            "history": state.history.copy(),
        }

    @property
    def _names(self) -> list[str]:
        return [f"factor_{i + 1}" for i in range(len(self._state.mean_scores))]

    @property
    def _encodings(self) -> list[Encoding]:
        return encodings(self.schema_, self.options_["normalise"], self.options_["balance"])

    def bytes_needed(self, cohort: Cohort) -> float:
        """The views, a passing copy or two of the widest, and the Gram matrices that gaps need."""
        n, rank = len(cohort.samples), max(self.n_components, self.n_embedding or 0)
        widest = max(len(omic.features) for omic in cohort.omics.values())
        # Without "range", a signed feature has two columns.
        n_columns = (cohort.n_features + 1.5 * widest) * (1 if self.normalise == "range" else 2)
        return 4 * (n * n_columns + 3 * rank**2 * (n + widest))

    def _learn(self, schema: Schema, cohort: Cohort) -> State:
        encoded, width = (
            encodings(schema, self.normalise, self.balance),
            self.n_embedding or self.n_components,
        )
        settings = Settings(
            self.n_components, width, self.sparsity, self.n_starts, self.n_rounds, self.random_state
        )
        _require_room(settings, len(cohort.samples), [len(encoding.features) for encoding in encoded])
        if self.n_components > (most := max(2, own_axes(len(cohort.samples)))):
            report = (
                f"{len(cohort.samples)} samples give {most} factors, not {self.n_components}: more would "
            )
            warnings.warn(
                Message(report, "describe single patients. Lower ", Option("n_components"), "."), stacklevel=4
            )
            settings = replace(settings, n_components=most, n_embedding=self.n_embedding or most)
        views = [
            View.of(encoding.apply(schema.omics[name].scaler.standardise(omic.loaded().block())))
            for (name, omic), encoding in zip(cohort.omics.items(), encoded, strict=True)
        ]
        factors, history = self._integrate(list(map(panel_of, views)), settings)
        factors = on_all_columns(views, factors)
        state = State.of(
            of_many_patients(views, factors), history, views, [encoding.weight for encoding in encoded]
        )
        if n_empty := int((state.mean_scores == 0).sum()):
            warnings.warn(
                Message(
                    f"{n_empty} of the {settings.n_components} factors are empty: the data holds no more "
                    "that rest on five samples. Choose a smaller ",
                    Option("n_components"),
                    ".",
                ),
                stacklevel=4,
            )
        return state

    def _integrate(self, views: list[View], settings: Settings) -> tuple[Factors, pd.DataFrame]:
        with tracking(self.n_starts + 1, self.progress, "ISM") as on_step:
            return integrate(views, settings, on_step)

    def _embed(self, z_scores: list[np.ndarray]) -> dict[str, np.ndarray]:
        columns = [e.apply(omic) for e, omic in zip(self._encodings, z_scores, strict=True)]
        return {JOINT: project(columns, self._state.loadings, self._state.mean_scores)}


class ILSM(ISM):
    """The Integrated Latent Sources Model: :class:`ISM` on a separate NMF of each omic.

    The omics are reduced in parallel, each to `n_embedding` components, so all have the same say in the
    factors. Its loadings are denser than ISM's. The options are the same.

    >>> import omidient as om
    >>> mdata = om.datasets.simulate(n_samples=60, n_features={"mrna": 40, "meth": 30})
    >>> om.ILSM(n_components=4, progress=False).fit(mdata).transform(mdata).shape
    (60, 4)
    """

    key = "ilsm"

    def _integrate(self, views: list[View], settings: Settings) -> tuple[Factors, pd.DataFrame]:
        with tracking(len(views) + self.n_starts + 1, self.progress, "ILSM") as on_step:
            return integrate_latents(views, settings, on_step)


def _require_room(settings: Settings, n_samples: int, widths: list[int]) -> None:
    rank = max(settings.n_components, settings.n_embedding)
    components, embedding = Option("n_components"), Option("n_embedding")
    if rank > (most := min(n_samples, sum(widths))):
        raise InputError(
            f"{n_samples:,} samples with {sum(widths):,} varying features cannot give {rank} factors. Keep ",
            components,
            " and ",
            embedding,
            f" at or below {most}.",
        )
    if settings.n_components > (most := sum(min(settings.n_embedding, width) for width in widths)):
        raise InputError(
            f"{len(widths)} omics embedded at a width of {settings.n_embedding} give at most {most} "
            f"factors, not {settings.n_components}. Raise ",
            embedding,
            " or lower ",
            components,
            ".",
        )
