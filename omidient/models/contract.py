"""The contract of every method: fit, transform, annotate and save."""

import logging
import os
import warnings
import weakref
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, ClassVar, Generic, NamedTuple, Self, TypeVar, cast

import numpy as np
import pandas as pd
from mudata import MuData
from sklearn.base import BaseEstimator

from ..cohort import Cohort, PerOmic, Schema, as_names, checks, quoted, require_memory, whole_number
from ..cohort.blanks import MissingOption, checked_missing, describe_blanks
from ..cohort.memory import minding_memory
from ..cohort.reading import Reading, read_cohort
from ..cohort.schema import MOST_SAMPLES, sample_blocks
from ..cohort.subjects import SubjectOption, checked_subject
from ..io.model_file import write_model_file
from ..results import Fit
from .fitted import Fitted, NotFittedError, lasting_options
from .progress import Progress
from .state import DIVERGED, has_diverged, to_tree
from .storing import Account, store_fit
from .supervision import Supervision
from .threads import threads_for
from .transfer.knowledge import Knowledge, Placement
from .transfer.subtypes import Subtypes

State = TypeVar("State")

JOINT = "joint"


class Encoder(NamedTuple):
    """A latent block in two steps: z-scores map linearly to `components`, and those `to_latent`."""

    # Samples x components.
    components: np.ndarray
    # On tensors, so that it can be differentiated.
    to_latent: Callable[[Any], Any]
    # Features x components for each omic, where the first step is known.
    loadings: Sequence[Any] | None


@dataclass(kw_only=True, eq=False, repr=False)
class Model(BaseEstimator, ABC, Generic[State]):
    """What the methods share: scikit-learn estimators whose fields are their options, checked by `fit`.

    A method adds its options, a `State` dataclass and the abstract steps, which see only sorted arrays.
    """

    key: ClassVar[str]
    state_type: ClassVar[Any]
    # Of more samples than this, a fit learns from a random choice.
    most_samples: ClassVar[int] = MOST_SAMPLES
    fewest_omics: ClassVar[int] = 2
    _judges = True
    # Whether a sample may lack all the features that the model keeps, as it may those of a signature.
    _places_empty = False
    _home = cast(Any, None)

    omics: Sequence[str] | None = None
    layer: PerOmic = None
    scale: PerOmic = None
    missing: MissingOption = None
    subject: SubjectOption = None
    progress: Progress = True
    random_state: int = 0

    @abstractmethod
    def _checked_options(self) -> dict[str, Any]:
        """Refuse a wrong value of the method's own options, and return them as plain values."""

    @abstractmethod
    def _embed(self, z_scores: list[np.ndarray]) -> dict[str, np.ndarray]:
        """Return the latent blocks of standardised omics, `JOINT` first."""

    @abstractmethod
    def bytes_needed(self, cohort: Cohort) -> float:
        """The most memory that a fit takes beyond its input, on one thread."""

    @property
    @abstractmethod
    def dimensions_(self) -> pd.DataFrame:
        """A row for each latent column: `block`, `dimension` (its name), `omic`, Dirichlet `group` or 0."""

    @property
    @abstractmethod
    def diagnostics_(self) -> dict[str, pd.DataFrame]:
        """The tables that describe the fit."""

    @property
    def feature_tables_(self) -> dict[str, pd.DataFrame]:
        """What the fit says of each omic's features, by feature name: the content of `varm[key]`."""
        return {}

    @property
    def supervised_(self) -> bool:
        """Whether the model was fitted with an outcome, and so can predict."""
        return False

    @property
    def batch_column(self) -> str | None:
        """The sample column whose effect the method is to remove, if it can."""
        return None

    @property
    def features_(self) -> dict[str, pd.Index]:
        """The training features of each omic."""
        return {name: pd.Index(omic.features) for name, omic in self.schema_.omics.items()}

    @property
    def schema_(self) -> Schema:
        """The training omics with their features and scales, to which new data is matched."""
        return self._fitted.schema

    @property
    def options_(self) -> dict[str, Any]:
        """The options that it was fitted with."""
        return self._fitted.options

    def resolved(self) -> Self:
        """An unfitted copy whose options are checked, with the defaults filled in."""
        shared = {
            "omics": None if self.omics is None else as_names(self.omics),
            "layer": dict(self.layer) if isinstance(self.layer, Mapping) else self.layer,
            "scale": dict(self.scale) if isinstance(self.scale, Mapping) else self.scale,
            "missing": checked_missing(self.missing),
            "subject": checked_subject(self.subject),
            "random_state": whole_number("random_state", self.random_state, least=0),
        }
        copy = type(self)(**self.get_params() | shared | self._checked_options())
        copy._judges = self._judges
        return copy

    def rehearsal(self) -> Self:
        """Like `resolved`, for a quick, quiet refit within one cohort: it judges no patient, nor itself."""
        copy = self.resolved().set_params(progress=False)
        copy._judges = False
        return copy

    def read(self, mdata: MuData, samples: pd.Index | None = None) -> Reading:
        """The cohort as a fit with these options sees it. It inherits the subjects of the cohort's fits."""
        checks.require_mudata(mdata)
        subject = Fit.subject_column(mdata) if self.subject is None else self.subject
        return read_cohort(
            mdata, omics=self.omics, layer=self.layer, missing=self.missing, subject=subject, samples=samples
        )

    def transform(self, mdata: MuData, *, layer: PerOmic = None, harmonise: bool = False) -> np.ndarray:
        """Return the joint latent, rows in `mdata.obs_names` order, from any subset of the training omics.

        `layer` defaults to the layers used in training; `layer={}` reads `.X` throughout.
        An omic that is foreign to the model is refused, and a warning names single patients who do not fit.
        `harmonise` first brings ten or more patients of another study or platform into the training units.
        """
        return self.latents(mdata, layer=layer, harmonise=harmonise)[JOINT]

    def latents(
        self, mdata: MuData, *, layer: PerOmic = None, harmonise: bool = False
    ) -> dict[str, np.ndarray]:
        """Like `transform`, but return every block of `dimensions_` by name."""
        return self._latents(self._place(mdata, layer, harmonise).cohort)

    def encoder(self, cohort: Cohort, block: str) -> Encoder:
        """What biomarkers differentiate. Without a network, the latent stands for the components."""
        return Encoder(self._latents(cohort)[block], lambda components: components, None)

    def annotate(
        self, mdata: MuData, *, layer: PerOmic = None, harmonise: bool = False, key_added: str | None = None
    ) -> None:
        """Write the latents to `obsm["X_<key>"]` and `obsm["X_<key>_<block>"]`, the tables to `uns[key]`.

        The arguments are those of `transform`. The table `placement` has the reason of each patient who
        does not fit, and `harmonised` the share of the signal that each omic's shared features carry.
        """
        Fit.require_free(mdata, key := key_added or self.key)
        self._store(mdata, key, layer, self._place(mdata, layer, harmonise))

    def _annotate_own(self, mdata: MuData, key: str) -> None:
        """Like `annotate`, for the cohort that it was just fitted on, whose subtypes `save` will keep."""
        self._store(mdata, key, None, self._place(mdata, None, False, judged=False))
        self._home = weakref.ref(mdata)

    @property
    def subtypes_(self) -> Subtypes | None:
        """The subtypes that its file carried, or that have been found in the cohort that `om.tl` gave it."""
        home = self._home and self._home()
        return (home is not None and Subtypes.found_in(home, self)) or self._fitted.subtypes

    def _store(self, mdata: MuData, key: str, layer: PerOmic, placement: Placement) -> None:
        account = Account(self.key, self.dimensions_, self.diagnostics_, self.feature_tables_)
        store_fit(mdata, key, self._fitted, account, placement, self._latents(placement.cohort), layer)

    def save(
        self, path: str | os.PathLike[str], *, subtypes: MuData | None = None, overwrite: bool = False
    ) -> None:
        """Write the model to one file, whole or not at all. `omidient.load` reads it.

        The file carries `subtypes_`, or those that were found in the cohort `subtypes`.
        """
        carried = self.subtypes_ if subtypes is None else Subtypes.required_in(subtypes, self)
        if not carried:
            logging.getLogger("omidient").info("The model's file carries no subtypes.")
        fitted = replace(self._fitted, subtypes=carried and carried.without_small())
        write_model_file(path, fitted.content(type(self).__name__), overwrite=overwrite)

    def __repr__(self) -> str:
        fitted = self.__sklearn_is_fitted__()
        given = self.options_ if fitted else lasting_options(self.get_params())
        options = ", ".join(f"{name}={value!r}" for name, value in given.items() if value is not None)
        state = f"fitted on {', '.join(self.schema_.omics)}" if fitted else "not fitted"
        return f"{type(self).__name__}({options}), {state}"

    def __getstate__(self) -> dict[str, Any]:
        state = dict(super().__getstate__())
        if state.pop("_home", None):
            state["_learnt"] = replace(self._fitted, subtypes=self.subtypes_)
        return state

    def __sklearn_is_fitted__(self) -> bool:
        return "_learnt" in vars(self)

    @minding_memory("The fit")
    def _fit(
        self,
        mdata: MuData,
        learn: Callable[[Self, Schema, Cohort], State],
        *,
        samples: pd.Index | None = None,
        subject: SubjectOption = None,
        supervision: Callable[[Schema, Cohort], Supervision] | None = None,
    ) -> Self:
        """Learn the schema of `samples` (default: all), then let the `resolved` model `learn` the state.

        A `subject` takes the place of the model's own option.
        """
        model = self.resolved()
        model.subject = model.subject if subject is None else subject
        reading = model.read(mdata, samples)
        schema, cohort = Schema.learn(
            mdata,
            reading,
            model.layer,
            model.scale,
            batch=model.batch_column,
            most_samples=model.most_samples,
            fewest_omics=model.fewest_omics,
            seed=model.random_state,
            bytes_needed=model.bytes_needed,
        )
        for note in reading.notes if self._judges else ():
            warnings.warn(note, stacklevel=4)
        with threads_for(cohort.omics.values()):
            state = learn(model, schema, cohort)
        if has_diverged(to_tree(state)):
            raise ValueError(DIVERGED)
        schema, cohort = self._kept(state, schema, cohort)
        seen = supervision(schema, cohort) if supervision else None
        self._learnt, self._home = Fitted(lasting_options(model.get_params()), schema, state, seen), None
        if self._judges:
            with threads_for(cohort.omics.values()):
                knowledge = Knowledge.learn(schema, cohort, lambda c: self._latents(c)[JOINT], self._rows)
            self._learnt = replace(self._learnt, knowledge=knowledge)
        return self

    def _kept(self, state: State, schema: Schema, cohort: Cohort) -> tuple[Schema, Cohort]:
        """The features that new samples must have. A method may keep fewer than it learnt from."""
        return schema, cohort

    def _own_reasons(self, cohort: Cohort) -> np.ndarray | str:
        """Why the method itself cannot vouch for each sample; empty where it can."""
        return ""

    @property
    def _rows(self) -> dict[str, np.ndarray]:
        """For a method that keeps axes of an omic already, those: further ones would reveal more."""
        return {}

    @minding_memory("Placing these samples")
    def _place(
        self, mdata: MuData, layer: PerOmic, harmonise: bool, *, batches: bool = True, judged: bool = True
    ) -> Placement:
        options = {"harmonise": harmonise, "batches": batches, "judged": judged, "empty": self._places_empty}
        placement = self._fitted.knowledge.place(self.schema_, mdata, layer, **options)
        if judged:
            own, reasons = self._own_reasons(placement.cohort), placement.screening.reasons
            reasons[:] = np.where(own == "", reasons, own)
        for note in describe_blanks(placement.cohort).values() if judged and self._judges else ():
            warnings.warn(note, stacklevel=3)
        if len(withheld := placement.withheld):
            warnings.warn(
                f"The model does not fit {len(withheld):,} of these samples ({quoted(withheld.index, 3)}): "
                f"{withheld.iloc[0]}. They get no subtype or prediction.",
                stacklevel=3,
            )
        return placement

    @minding_memory("Placing these samples")
    def _latents(self, cohort: Cohort) -> dict[str, np.ndarray]:
        parts = []
        for samples in self._blocks(cohort):
            with threads_for(samples.omics.values()):
                parts.append(self._embed_samples(samples))
        return {block: np.concatenate([part.pop(block) for part in parts]) for block in list(parts[0])}

    def _embed_samples(self, samples: Cohort) -> dict[str, np.ndarray]:
        """A method that needs more of the samples than their z-scores overrides this."""
        return self._embed(self.schema_.standardise(samples))

    def _z_scores(self, cohort: Cohort) -> Iterator[list[np.ndarray]]:
        """Yield z-scores of each training omic, NaN where missing, for a block of samples at a time."""
        return map(self.schema_.standardise, self._blocks(cohort))

    def _blocks(self, cohort: Cohort) -> Iterator[Cohort]:
        job = f"Placing {len(cohort.samples):,} samples"
        require_memory(6 * len(cohort.samples) * len(self.dimensions_), job, "Place some of them at a time.")
        return sample_blocks(cohort)

    @classmethod
    def _state_type(cls, options: dict[str, Any]) -> Any:
        return cls.state_type

    @property
    def _state(self) -> State:
        return self._fitted.state

    @property
    def _fitted(self) -> Fitted[State]:
        if not self.__sklearn_is_fitted__():
            raise NotFittedError(f"This {type(self).__name__} is not fitted yet. Call .fit(mdata) first.")
        return self._learnt


class Unsupervised(Model[State]):
    """A method that learns from the omics alone."""

    @abstractmethod
    def _learn(self, schema: Schema, cohort: Cohort) -> State:
        """Fit the method."""

    def fit(self, mdata: MuData) -> Self:
        """Learn from `mdata`, which is left untouched."""
        return self._fit(mdata, type(self)._learn)
