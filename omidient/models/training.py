"""Gradient descent for any network: device, minibatches, schedule, history and the check for NaN."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, fields, is_dataclass, replace
from typing import Any, TypeVar

import pandas as pd
import torch
from torch import Tensor

# The functional form: torch.optim's classes import the compiler, which takes longer than a fit.
from torch.optim.adam import adam

from .progress import Advance
from .state import DIVERGED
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
    """Random numbers are drawn on the CPU, so that a seed means the same on every device.

    A network is a tree of dataclasses and lists, whose tensors that require a gradient are trained.
    """

    device: torch.device
    generator: torch.Generator
    on_step: Advance

    def normal(self, *shape: int) -> Tensor:
        return torch.randn(shape, generator=self.generator)

    def epochs(self, data: list[Tensor], n_epochs: int, size: int | None = None) -> Iterator[list[Tensor]]:
        """Yield the rows of `data`, which moves to the device once: shuffled minibatches, or all of them."""
        data = [array.to(self.device) for array in data]
        for _ in range(n_epochs):
            if size is None or size >= len(data[0]):
                yield data
                continue
            for rows in torch.randperm(len(data[0]), generator=self.generator).to(self.device).split(size):
                yield [array[rows] for array in data]

    @one_thread()
    def descend(
        self,
        network: Network,
        data: list[Tensor],
        losses: Callable[..., dict[str, Tensor]],
        n_steps: int,
        rate: float,
        decay: float,
    ) -> tuple[Network, pd.DataFrame]:
        """Refine a good start on all of `data` at once, at a rate that fades out. No seed is involved."""
        if not n_steps:
            return map_tensors(network, Tensor.detach), pd.DataFrame()
        return self.minimise(
            network,
            losses,
            self.epochs(data, n_steps, None),
            rate=rate,
            schedule=fading(n_steps),
            decay=decay,
            betas=(0.8, 0.95),
            # Adam's usual floor would turn a gradient of mere rounding error into a full step.
            eps=1e-2,
        )

    @torch.enable_grad()
    def minimise(
        self,
        network: Network,
        losses: Callable[..., dict[str, Tensor]],
        batches: Iterable[list[Tensor]],
        *,
        rate: float | Mapping[str, float],
        schedule: Callable[[int], float] = lambda step: 1,
        decay: float = 0,
        decoupled: bool = True,
        betas: tuple[float, float] = (0.9, 0.999),
        eps: float = 1e-8,
        after_step: Callable[[Network, list[Tensor]], bool | None] | None = None,
    ) -> tuple[Network, pd.DataFrame]:
        """Take one Adam step on the sum of `losses(network, *batch)` for each of `batches`.

        `rate` is one for all, or one for each trained field; `schedule` gives its factor at each step.
        `after_step` sees the network and the terms of every step so far. It may change the weights in place,
        and ends the training by returning True. Returns the network, on the CPU, and each step's terms.
        """
        network = map_tensors(network, self._place)
        rates = rate.items() if isinstance(rate, Mapping) else [(None, rate)]
        parts = [(_Adam(getattr(network, name) if name else network), own) for name, own in rates]
        weights = [weight for optimiser, _ in parts for weight in optimiser.weights]
        history = []
        for step, batch in enumerate(batches):
            terms = losses(network, *batch)
            values = torch.stack(list(terms.values()))
            history.append(values.detach())
            gradients = iter(torch.autograd.grad(values.sum(), weights))
            with torch.no_grad():
                for optimiser, own in parts:
                    optimiser.step(gradients, own * schedule(step), decay, decoupled, betas, eps)
                # They would else be held beside the next step's.
                del gradients
                self.on_step()
                if after_step and after_step(network, history):
                    break
        if not all(tensor.isfinite().all() for tensor in (torch.stack(history), *weights)):
            raise ValueError(DIVERGED)
        table = pd.DataFrame(torch.stack(history).tolist(), columns=list(terms))
        return map_tensors(network, lambda t: t.detach().cpu()), table.assign(loss=table.sum(axis=1))

    def _place(self, tensor: Tensor) -> Tensor:
        placed = tensor.detach().to(self.device)
        return placed.contiguous().requires_grad_() if tensor.requires_grad else placed


def fading(n_steps: int) -> Callable[[int], float]:
    """The full rate for half of the steps, then a straight line to zero."""
    return lambda step: min(1, 2 * (1 - step / n_steps))


class _Adam:
    def __init__(self, tree: Any) -> None:
        self.weights: list[Tensor] = []
        map_tensors(tree, self._add)
        self.momenta, self.squares = ([torch.zeros_like(w) for w in self.weights] for _ in range(2))
        self.counts = [weight.new_zeros((), dtype=torch.float32) for weight in self.weights]

    def _add(self, tensor: Tensor) -> Tensor:
        if tensor.requires_grad:
            self.weights.append(tensor)
        return tensor

    def step(
        self,
        gradients: Iterator[Tensor],
        rate: float,
        decay: float,
        decoupled: bool,
        betas: tuple[float, float],
        eps: float,
    ) -> None:
        adam(
            self.weights,
            # The fused kernel pairs entries by their place in memory.
            [next(gradients).contiguous() for _ in self.weights],
            self.momenta,
            self.squares,
            [],
            self.counts,
            lr=rate,
            weight_decay=decay,
            decoupled_weight_decay=decoupled,
            beta1=betas[0],
            beta2=betas[1],
            eps=eps,
            amsgrad=False,
            maximize=False,
            fused=self.weights[0].device.type in ("cpu", "cuda"),
        )


def map_tensors(tree: Any, change: Callable[[Tensor], Tensor]) -> Any:
    """Return a tree of dataclasses and lists with `change` applied to each tensor."""
    if isinstance(tree, Tensor):
        return change(tree)
    if isinstance(tree, list):
        return [map_tensors(item, change) for item in tree]
    if is_dataclass(tree) and not isinstance(tree, type):
        return replace(tree, **{f.name: map_tensors(getattr(tree, f.name), change) for f in fields(tree)})
    return tree
