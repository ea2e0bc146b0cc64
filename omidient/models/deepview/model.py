"""The iDeepViewLearn model as users meet it."""

import warnings
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, Self, cast

import numpy as np
import pandas as pd
import torch
from anndata import AnnData
from mudata import MuData
from torch import Tensor

from ...cohort import (
    Cohort,
    Outcome,
    PerOmic,
    Schema,
    blocks,
    checks,
    number,
    read_outcome,
    whole_number,
)
from ...io.h5mu import quiet_mudata
from ...jobs import within_memory
from ...wording import Argument, InputError, Message, Option
from ..contract import JOINT
from ..prediction.calibration import LEVEL, ClassCalibration
from ..prediction.outcomes import learnable, own_labels
from ..prediction.supervised import Supervised
from ..progress import tracking
from ..supervision import Supervision
from ..threads import threads_for
from ..training import Trainer, usable_device
from ..transfer.knowledge import Placement
from .decoder import LARGEST_BATCH, WIDEST
from .embedding import Embedding
from .graph import Edges, laplacians
from .predictor import COSTS, Predictor
from .ranking import best_features, score_features
from .search import Search, checked_space
from .settings import SHARE, FeatureCount, Settings, checked
from .summary import Summary
from .validation import Validation


@dataclass(frozen=True)
class State:
    embedding: Embedding
    summary: Summary
    predictor: Predictor | None
    # The outcome's classes, as the user wrote them: text, numbers or truth values.
    labels: list[Any]
    tables: dict[str, pd.DataFrame]
    # For classes, from model format 3 on.
    calibration: ClassCalibration | None
    taught: Supervision | None


@dataclass(kw_only=True, eq=False, repr=False)
class DeepViewLearn(Supervised[State]):
    """iDeepViewLearn: select the features that a shared code reconstructs best, embed them, and predict.

    Selection and embedding never see the outcome. They find features that move together with many others.

    Parameters
    ----------
    n_features
        How many features to keep of each omic: a count or a share, for all omics or as `{omic: either}`.
    n_components
        Width of the code; by default half the smallest number of kept features, from 10 to 32.
    sparsity
        Weight of the penalty on the reconstruction, from 0 to below 1. With `edges`, the graph's weight.
    cost
        The support vector machine's C; by default cross-validated among 0.1, 1, 10 and 100.
    learning_rate, code_rate, n_steps
        Adam's rates for the decoders and for the codes, and its steps in each of the two training stages.
    n_trials, search_space
        How many combinations a random search tries before the fit, and `{option: values}` to draw them
        from. By default the space holds `sparsity`, the two rates and, unless it is given, `n_components`.
    omics, layer, scale, device, progress, random_state
        As for :class:`omidient.Omidient`.

    Examples
    --------
    >>> import omidient as om
    >>> mdata = om.datasets.simulate_linear(n_samples=90, n_features=60)
    >>> model = om.DeepViewLearn(n_features=20, n_steps=20, progress=False).fit(mdata[:80], "subtype")
    >>> bool(mdata["mrna"].var["signal"][model.selected_features_["mrna"]].all())
    True
    >>> list(model.predict(mdata[80:]).columns)
    ['prediction', 'margin', 'label', 'probability', 'class_set']
    """

    key = "deepview"
    state_type = State
    # A support vector machine is quadratic in samples.
    most_samples = 5_000

    n_features: FeatureCount = SHARE
    n_components: int | None = None
    sparsity: float = 0.1
    cost: float | None = None
    learning_rate: float = 0.01
    code_rate: float = 0.01
    n_steps: int = 150
    n_trials: int = 0
    search_space: Mapping[str, Sequence[float]] | None = None
    device: str = "cpu"

    def _checked_options(self) -> dict[str, Any]:
        wanted, space = self.n_features, self.search_space
        names = ["sparsity", "learning_rate", "code_rate", "n_steps"]
        names += [name for name in ("n_components", "cost") if getattr(self, name) is not None]
        return {name: checked(name, getattr(self, name)) for name in names} | {
            "n_features": {omic: checked("n_features", count) for omic, count in wanted.items()}
            if isinstance(wanted, Mapping)
            else checked("n_features", wanted),
            "n_trials": whole_number("n_trials", self.n_trials, least=0),
            "search_space": None if space is None else checked_space(space),
        }

    def fit(
        self,
        mdata: MuData,
        outcome: str | Sequence[str] | None = None,
        *,
        kind: str | None = None,
        edges: Edges | None = None,
        tuning: MuData | None = None,
    ) -> Self:
        """Learn from `mdata`, which is left untouched. Samples of unknown outcome are left out.

        Parameters
        ----------
        outcome
            A sample column of classes or numbers, `(time, event)` for survival, or None for no predictor.
        kind
            "classes" or "continuous", where the column's type would mislead.
        edges
            `{omic: table}`: two columns of feature names and, optionally, one of weights. Linked features
            that rise and fall together are favoured.
        tuning
            Other samples that score the search, in place of five-fold cross-validation.
        """
        checks.require_mudata(mdata)
        if not self.resolved().n_trials and (self.search_space is not None or tuning is not None):
            given = Argument("search_space" if tuning is None else "tuning")
            raise InputError(given, " is for a search, which needs ", Option("n_trials"), " above 0.")
        target = None if outcome is None else read_outcome(mdata, outcome, kind)

        def learn(model: Self, schema: Schema, cohort: Cohort) -> State:
            labels = own_labels(mdata, target) if target else []
            state, self._held_out = model._learn(target, labels, edges, tuning, schema, cohort)
            return state

        if target is None:
            return self._fit(mdata, learn)

        def supervision(schema: Schema, cohort: Cohort) -> Supervision:
            return Supervision.of(target.columns, cohort, *([] if tuning is None else [schema.match(tuning)]))

        # The outcome shapes the latent only through a search.
        known = target.samples[target.known]
        return self._fit(mdata, learn, samples=known, supervision=supervision if self.n_trials else None)

    def predict(
        self, mdata: MuData, *, level: float = LEVEL, layer: PerOmic = None, harmonise: bool = False
    ) -> pd.DataFrame:
        """Return each sample's `prediction`: a class, a number, or a risk (higher for an earlier event).

        A class is also the `label`, as text. It has a `probability`, the `class_set` that holds the true one
        in a share `level` of patients, and the machine's `margin`: near or below 0, another is as likely.
        A sample that does not fit the model gets a `reason` instead; see `transform`.
        """
        level, state = number("level", level, below=1), self._state
        if (predictor := state.predictor) is None:
            raise ValueError("This model was fitted without an outcome. Fit it with one in order to predict.")
        placement = self._place(mdata, layer, harmonise)
        codes = self._latents(placement.cohort)[JOINT]
        best, columns = predictor.predict(codes), {}
        if state.calibration:
            columns = state.calibration.columns(predictor.class_scores(codes, len(state.labels)), level)
            best = columns["label"].codes
        if state.labels:
            best, columns = np.array(state.labels)[best], {"margin": predictor.margins(codes, best)} | columns
        # Only a sample with none of the selected features has a code of zeros.
        coded = pd.Series(codes.any(axis=1), mdata.obs_names)
        table = pd.DataFrame({"prediction": best} | columns, index=mdata.obs_names)
        return placement.withhold(table.where(coded, axis=0))

    def reconstruct(self, mdata: MuData, *, layer: PerOmic = None) -> MuData:
        """Return the selected features of every omic as decoded from each sample's code, in input units."""
        cohort, embedding = self._place(mdata, layer, False).cohort, self._state.embedding
        parts: dict[str, list[np.ndarray]] = {name: [] for name in cohort.omics}
        for rows in blocks(len(cohort.samples), cohort.n_features):
            block = cohort.take(rows)
            with threads_for(block.omics.values()):
                decoded = embedding.decode(self._embed(self.schema_.standardise(block))[JOINT])
            for name, kept, fitted, r2 in zip(
                parts, embedding.kept, decoded, self._state.summary.r2, strict=True
            ):
                observed = block.omics[name].values
                scores, explained = np.zeros_like(observed), np.zeros(observed.shape[1], np.float32)
                scores[:, kept.numpy()], explained[kept.numpy()] = fitted.numpy(), r2
                restored = self.schema_.omics[name].scaler.restore(scores, observed, explained)
                parts[name].append(restored[:, kept.numpy()])
        obs = pd.DataFrame(index=cohort.samples)
        omics = {
            name: AnnData(np.concatenate(parts[name]), obs=obs.copy(), var=pd.DataFrame(index=features))
            for name, features in self.selected_features_.items()
        }
        with quiet_mudata():
            result = MuData(omics)
        result.obs = mdata.obs.copy()
        return result

    @property
    def supervised_(self) -> bool:
        return self._state.predictor is not None

    @property
    def selected_features_(self) -> dict[str, list[str]]:
        """The names of the features kept of each omic, best first."""
        pairs = zip(self.schema_.omics.items(), self._state.embedding.kept, strict=True)
        return {name: omic.sorted_features[kept.numpy()].tolist() for (name, omic), kept in pairs}

    @property
    def feature_tables_(self) -> dict[str, pd.DataFrame]:
        """Each feature's `score`, `rank`, `selected` and, if it is, correlation with each dimension."""
        tables = self._state.summary.feature_tables(self._state.embedding.kept, self._dimensions)
        pairs = zip(self.schema_.omics.items(), tables, strict=True)
        return {
            name: table.set_axis(omic.sorted_features).loc[omic.features] for (name, omic), table in pairs
        }

    @property
    def dimensions_(self) -> pd.DataFrame:
        return pd.DataFrame({"block": JOINT, "dimension": self._dimensions, "omic": "", "group": 0})

    @property
    def diagnostics_(self) -> dict[str, pd.DataFrame]:
        described = self._state.summary.tables(list(self.schema_.omics), self._dimensions)
        return described | {name: table.copy() for name, table in self._state.tables.items()}

    @property
    def _dimensions(self) -> list[str]:
        return [f"deepview_{number + 1}" for number in range(self._state.embedding.slopes.shape[1])]

    @property
    def _calibration(self) -> ClassCalibration | None:
        return self._state.calibration

    @property
    def _taught(self) -> Supervision | None:
        return self._fitted.supervision or self._state.taught

    def _class_scores(self, mdata: MuData, placement: Placement) -> np.ndarray:
        codes, predictor = self._latents(placement.cohort)[JOINT], cast(Predictor, self._state.predictor)
        coded = codes.any(axis=1, keepdims=True)
        return np.where(coded, predictor.class_scores(codes, len(self.classes_)), np.nan)

    def bytes_needed(self, cohort: Cohort) -> float:
        """Copies of the data, a batch with its gradients, the last layer with its moments, and a kernel."""
        n = len(cohort.samples)
        return 4 * ((4 * n + 6 * min(n, LARGEST_BATCH) + 4 * WIDEST) * cohort.n_features + n**2)

    def _embed(self, z_scores: list[np.ndarray]) -> dict[str, np.ndarray]:
        omics, embedding = _tensors(z_scores), self._state.embedding
        if blank := int(torch.cat(embedding.choose(omics), dim=1).isnan().all(dim=1).sum()):
            warnings.warn(
                Message(
                    f"{blank:,} samples have none of the selected features, so their codes are zero and they "
                    "get no prediction. Leave them out, or keep more with ",
                    Argument("n_features"),
                    ".",
                ),
                stacklevel=4,
            )
        return {JOINT: embedding.place(omics)}

    def _learn(
        self,
        outcome: Outcome | None,
        labels: list[Any],
        edges: Edges | None,
        tuning: MuData | None,
        schema: Schema,
        cohort: Cohort,
    ) -> tuple[State, pd.DataFrame | None]:
        device, graphs = usable_device(self.device), laplacians(edges, cohort)
        widths = {name: max(1, int((omic.scaler.sd > 0).sum())) for name, omic in schema.omics.items()}
        settings = Settings.resolve(self.get_params(), widths)
        costs = (self.search_space or {}).get("cost") or ([self.cost] if self.cost else COSTS)
        if outcome is not None:
            used = learnable(outcome := outcome.of(cohort.samples))
        omics, tables = _tensors(schema.standardise(cohort)), {}
        own = Search(omics, outcome, cohort.subjects, graphs, costs, device, self.random_state)
        if self.n_trials:
            search = own if tuning is None else own.scored_on(tuning, schema, self.most_samples)
            with within_memory(self.bytes_needed(cohort)):
                settings, tables["search"] = search.best(self.get_params(), widths)
            if outcome is not None:
                own = replace(own, costs=[tables["search"]["cost"][0]])
        with tracking(2 * settings.n_steps, self.progress, "iDeepViewLearn") as on_step:
            trainer = Trainer(device, torch.Generator().manual_seed(self.random_state), on_step)
            scores, first = score_features(omics, graphs, settings, trainer)
            embedding, second = Embedding.learn(
                omics, best_features(scores, settings.n_kept), settings, trainer
            )
        history = pd.concat({"ranking": first, "embedding": second}, names=["stage", "step"]).reset_index()
        tables["history"] = history.assign(step=np.arange(1, len(history) + 1))
        # The predictor learns from codes that were found as those of new samples will be.
        codes = embedding.place(omics)
        summary = Summary.measure(scores, embedding, omics, codes)
        if outcome is None:
            return State(embedding, summary, None, labels, tables, None, None), None
        with within_memory(self.bytes_needed(cohort)):
            validation = Validation.of(own, outcome, used, settings, codes, self.progress)
        tables["predictor"] = validation.costs
        predictor = Predictor.learn(codes[used], outcome.of(outcome.samples[used]), validation.cost, own.seed)
        taught = Supervision.of(outcome.columns, cohort) if outcome.classes else None
        state = State(embedding, summary, predictor, labels, tables, validation.calibration, taught)
        return state, validation.held_out


def _tensors(z_scores: list[np.ndarray]) -> list[Tensor]:
    return [torch.from_numpy(omic) for omic in z_scores]
