"""What `Omidient` asks of a recipe, and of the network that the recipe trains."""

from collections.abc import Iterable, Sequence
from typing import Any, Protocol

import numpy as np
import pandas as pd
import torch
from torch import Tensor

from ...cohort import Cohort, Schema
from ..imputation import has_omic


class Network(Protocol):
    """It takes each omic's z-scores with NaN for gaps, and `present` (omics x samples)."""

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

    def reduce(self, z_scores: list[Tensor], present: Tensor) -> Sequence[Tensor]: ...
    def encode_reduced(self, reduced: Sequence[Tensor], present: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        """The joint and the shared latent, and each omic's specific one (the neutral one if absent)."""

    def impute(self, batches: Iterable[list[Tensor]]) -> Iterable[list[Tensor]]: ...
    def tables(self, omics: list[str]) -> dict[str, pd.DataFrame]: ...


class Recipe(Protocol):
    """It also has the default of each option, under the option's name."""

    @property
    def state_type(self) -> type: ...
    def steps_for(self, n_samples: int) -> int: ...
    def bytes_needed(self, cohort: Cohort) -> float: ...
    def learn(self, schema: Schema, cohort: Cohort, **training: Any) -> Network: ...


def tensors(z_scores: list[np.ndarray]) -> tuple[list[Tensor], Tensor]:
    omics = [torch.from_numpy(omic) for omic in z_scores]
    return omics, torch.stack([has_omic(omic) for omic in omics])
