"""Encoders and decoders. Arrays are omics x samples x columns, so one product serves every omic."""

import torch
from torch import Tensor, nn
from torch.nn.functional import normalize, softplus

from .reduction import N_COMPONENTS


class Network(nn.Module):
    def __init__(self, n_omics: int, n_shared: int, n_groups: int, group_size: int) -> None:
        super().__init__()
        self.groups = (n_groups, group_size)
        self.shared_encoder = nn.Parameter(torch.zeros(n_omics, N_COMPONENTS, n_shared))
        self.shared_decoder = nn.Parameter(torch.zeros(n_omics, n_shared, N_COMPONENTS))
        self.group_encoder = nn.Parameter(torch.zeros(n_omics, N_COMPONENTS, n_groups * group_size))
        self.group_decoder = nn.Parameter(torch.zeros(n_omics, n_groups * group_size, N_COMPONENTS))

    def forward(self, x: Tensor, present: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        shared = normalize(x @ self.shared_encoder, dim=2) * present[..., None]
        part = normalize(shared.sum(0) - shared * (present.sum(0) > 1)[:, None], dim=2) @ self.shared_decoder
        alpha = softplus((x - part) @ self.group_encoder).unflatten(2, self.groups) + 0.1
        return shared, part, alpha
