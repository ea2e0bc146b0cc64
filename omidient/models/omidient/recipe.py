"""What `Omidient` asks of a recipe, and of the network that the recipe trains."""

from collections.abc import Iterable, Sequence
from typing import Any, Protocol

import numpy as np
import pandas as pd
import torch
from torch import Tensor

from ...cohort import Cohort, Schema
from ..imputation import has_omic
from .factors import Factors


class Network(Protocol):
    """It takes each omic's z-scores with NaN for gaps, `present` (omics x samples) and `batches_of`."""

    @property
    def n_joint(self) -> int: ...
    @property
    def on_simplex(self) -> bool: ...
    @property
    def loadings(self) -> list[Tensor]:
        """The linear part of `reduce`: features x components, for each omic."""

    @property
    def held_out_r2(self) -> tuple[list[np.ndarray], list[np.ndarray]]:
        """Of each feature's imputation: with its omic absent, and with scattered gaps."""

    @property
    def factors(self) -> Factors | None:
        """What the joint dimensions mean, if that is known."""

    def reduce(self, z_scores: list[Tensor], present: Tensor, batches: Tensor) -> Sequence[Tensor]: ...
    def encode_reduced(self, reduced: Sequence[Tensor], present: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        """The joint and the shared latent, and each omic's specific one (the neutral one if absent)."""

    def impute(self, batches: Iterable[list[Tensor]]) -> Iterable[list[list[Tensor]]]:
        """Each omic's filled z-scores, and the two ends of their 95% intervals, which are NaN if unknown."""

    def tables(self, omics: list[str]) -> dict[str, pd.DataFrame]: ...


class Recipe(Protocol):
    """It also has the default of each option, under the option's name."""

    @property
    def state_type(self) -> type: ...
    @property
    def extra_options(self) -> tuple[str, ...]:
        """Those that it takes of the options which not every recipe does."""

    @property
    def other_work(self) -> int:
        """How many steps' worth of progress its fit reports beside the steps themselves."""

    def steps_for(self, n_samples: int) -> int: ...
    def bytes_needed(self, cohort: Cohort) -> float: ...
    def learn(self, schema: Schema, cohort: Cohort, *, measured: bool, **training: Any) -> Network:
        """A fit that will not be kept need not have its quality `measured`."""


def batches_of(cohort: Cohort) -> Tensor:
    """Samples x batches, with a 1 in each row. A cohort without batches is one."""
    if cohort.batches is None:
        return torch.ones(len(cohort.samples), 1)
    return torch.from_numpy(pd.get_dummies(cohort.batches).to_numpy(np.float32, copy=True))


def tensors(z_scores: list[np.ndarray]) -> tuple[list[Tensor], Tensor]:
    omics = [torch.from_numpy(omic) for omic in z_scores]
    return omics, torch.stack([has_omic(omic) for omic in omics])
