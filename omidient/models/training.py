"""Gradient descent for any network: device, minibatches, schedule, history and the check for NaN."""

from collections.abc import Callable
from dataclasses import dataclass, fields, replace
from typing import Any, TypeVar

import pandas as pd
import torch
from torch import Tensor

# The functional form: torch.optim's classes import the compiler, which takes longer than a fit.
from torch.optim.adam import adam

from .threads import one_thread

Network = TypeVar("Network", bound=Any)


def usable_device(name: str | torch.device) -> torch.device:
    try:
        torch.zeros(1, device=name).cpu()
    # Each backend that is absent fails in its own way.
    except Exception as error:
        raise ValueError(f"torch cannot use the device {str(name)!r} here: {error} Use 'cpu'.") from error
    return torch.device(name)


@dataclass(frozen=True)
class Trainer:
    """Random numbers are drawn on the CPU, so that a seed means the same on every device."""

    device: torch.device
    generator: torch.Generator
    on_step: Callable[[], object]

    def normal(self, *shape: int) -> Tensor:
        return torch.randn(shape, generator=self.generator)

    @one_thread()
    @torch.enable_grad()
    def train(
        self,
        network: Network,
        data: list[Tensor],
        losses: Callable[..., dict[str, Tensor]],
        *,
        n_steps: int,
        rate: float,
        decay: float,
    ) -> tuple[Network, pd.DataFrame]:
        """Minimise the sum of `losses(network, noise, *minibatch)` with AdamW.

        `network` is a dataclass of tensors, of which those that require a gradient are trained. `data` is
        omics x samples x ..., and `noise` is standard normal, shaped like the first array's minibatch.
        """
        network = _map(network, lambda t: t.detach().to(self.device).requires_grad_(t.requires_grad))
        data = [array.to(self.device) for array in data]
        weights = [t for field in fields(network) if (t := getattr(network, field.name)).requires_grad]
        momenta, squares = ([torch.zeros_like(weight) for weight in weights] for _ in range(2))
        counts = [torch.zeros((), device=self.device) for _ in weights]
        n_samples = data[0].shape[1]
        history = []
        for step in range(n_steps):
            rows = torch.randperm(n_samples, generator=self.generator)[: min(256, max(64, n_samples // 12))]
            batch = [array[:, rows] for array in data]
            terms = losses(network, self.normal(*batch[0].shape).to(self.device), *batch)
            values = torch.stack(list(terms.values()))
            gradients = list(torch.autograd.grad(values.sum(), weights))
            with torch.no_grad():
                adam(
                    weights,
                    gradients,
                    momenta,
                    squares,
                    [],
                    counts,
                    lr=rate * min(1, 2 * (1 - step / n_steps)),
                    weight_decay=decay,
                    decoupled_weight_decay=True,
                    beta1=0.9,
                    beta2=0.99,
                    eps=1e-8,
                    amsgrad=False,
                    maximize=False,
                    fused=self.device.type in ("cpu", "cuda"),
                )
            history.append(values.detach())
            self.on_step()
        if not all(tensor.isfinite().all() for tensor in (torch.stack(history), *weights)):
            raise ValueError(
                "The loss turned NaN or infinite, so there is no model. "
                "Look for extreme values in the omics, or choose their scales with scale=."
            )
        table = pd.DataFrame(torch.stack(history).tolist(), columns=list(terms))
        return _map(network, lambda t: t.detach().cpu()), table.assign(loss=table.sum(axis=1))


def _map(network: Network, change: Callable[[Tensor], Tensor]) -> Network:
    return replace(network, **{field.name: change(getattr(network, field.name)) for field in fields(network)})
