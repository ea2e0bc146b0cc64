"""An omic's leading components: the network's input, whatever the number of features."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import torch
from torch import Tensor

from ..components import leading_components

N_COMPONENTS = 64


@dataclass(frozen=True)
class Reduction:
    """A linear map from z-scores to components whose variances average 1."""

    loadings: np.ndarray
    # The share of the omic's variance that the components hold.
    share: float

    @classmethod
    def learn(cls, scores: Tensor, sd: np.ndarray) -> Self:
        weights = torch.from_numpy(sd / sd.max())
        weighted = scores * weights
        axes = weighted.T @ leading_components(weighted, N_COMPONENTS)
        held = axes.square().sum()
        unit = (held / axes.shape[1] / len(scores)).sqrt()
        loadings = torch.nn.functional.normalize(axes, dim=0) * weights[:, None] / unit
        return cls(loadings.numpy(), float(held / weighted.square().sum()))

    def apply(self, scores: Tensor) -> Tensor:
        components = scores @ torch.from_numpy(self.loadings)
        return torch.nn.functional.pad(components, (0, N_COMPONENTS - components.shape[1]))
