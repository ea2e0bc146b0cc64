"""The OMIDIENT model as users meet it."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
import torch
from mudata import MuData
from torch.nn.functional import normalize

from ...cohort import Cohort, PerOmic, Schema
from ..contract import JOINT, Model, whole_number
from ..imputation import HeldOutScores, Imputer, fill_training_gaps
from ..progress import Progress, steps
from .network import Network
from .reduction import Reduction

N_SHARED, N_GROUPS, GROUP_SIZE, N_STEPS = 16, 4, 8, 300
SHARED = "shared"


@dataclass(frozen=True)
class State:
    reductions: list[Reduction]
    weights: dict[str, np.ndarray]
    imputer: Imputer
    held_out: HeldOutScores
    tables: dict[str, pd.DataFrame]


class Omidient(Model[State]):
    key = "omidient"
    state_type = State

    def __init__(
        self,
        *,
        n_shared: int = N_SHARED,
        n_groups: int = N_GROUPS,
        group_size: int = GROUP_SIZE,
        n_steps: int = N_STEPS,
        omics: Sequence[str] | None = None,
        layer: PerOmic = None,
        scale: PerOmic = None,
        device: str = "cpu",
        progress: Progress = True,
        random_state: int = 0,
    ) -> None:
        super().__init__(omics, layer, scale, progress, random_state)
        self.n_shared = whole_number("n_shared", n_shared, least=2)
        self.n_groups = whole_number("n_groups", n_groups, least=1)
        self.group_size = whole_number("group_size", group_size, least=2)
        self.n_steps = whole_number("n_steps", n_steps, least=1)
        self.device = device

    def impute(self, mdata: MuData, *, layer: PerOmic = None) -> MuData:
        """Return every training omic for every sample of `mdata`, in input units, observed values kept.

        In each omic, `layers["imputed"]` marks the filled entries, and `var` has each feature's held-out
        R2 for an absent omic (`r2_omic_hidden`) and for a scattered gap (`r2_entries_hidden`).
        """
        cohort, held_out = self._schema.match(mdata, layer), self._state.held_out
        imputed = self._state.imputer.impute([torch.from_numpy(s) for s in self._schema.standardise(cohort)])
        omics = {}
        for i, name in enumerate(cohort.omics):
            var = {
                "r2_omic_hidden": held_out.feature_omic_hidden[i],
                "r2_entries_hidden": held_out.feature_entries_hidden[i],
            }
            omics[name] = self._schema.restore(name, cohort, imputed[i].numpy(), var)
        result = MuData(omics)
        result.obs = mdata.obs.copy()
        return result

    @property
    def dimensions_(self) -> pd.DataFrame:
        rows = [(block, f"{block}_{i + 1}", "", 0) for block in (JOINT, SHARED) for i in range(self.n_shared)]
        rows += [
            (omic, f"{omic}_g{group}_k{k}", omic, group)
            for omic in self._schema.omics
            for group in range(1, self.n_groups + 1)
            for k in range(1, self.group_size + 1)
        ]
        return pd.DataFrame(rows, columns=["block", "dimension", "omic", "group"])

    @property
    def diagnostics_(self) -> dict[str, pd.DataFrame]:
        held_out = self._state.held_out
        imputation = {
            "omic": list(self._schema.omics),
            "n_held_out": held_out.n_held_out,
            "r2_omic_hidden": held_out.omic_hidden,
            "r2_entries_hidden": held_out.entries_hidden,
        }
        return {name: table.copy() for name, table in self._state.tables.items()} | {
            "imputation": pd.DataFrame(imputation)
        }

    def _learn(self, schema: Schema, cohort: Cohort) -> State:
        from torch.optim.adam import adam

        filled = [fill_training_gaps(torch.from_numpy(s)) for s in schema.standardise(cohort)]
        present = torch.from_numpy(np.array([omic.present for omic in cohort.omics.values()]))
        reductions = [
            Reduction.learn(f, o.scaler.sd) for f, o in zip(filled, schema.omics.values(), strict=True)
        ]
        x = torch.stack([r.apply(f) for r, f in zip(reductions, filled, strict=True)])
        network = Network(len(x), self.n_shared, self.n_groups, self.group_size)
        generator = torch.Generator().manual_seed(self.random_state)
        params = list(network.parameters())
        for p in params:
            p.data.normal_(0, 0.1, generator=generator)
        m, v = ([torch.zeros_like(p) for p in params] for _ in range(2))
        t = [torch.zeros(()) for _ in params]
        losses = []
        for _ in steps(self.n_steps, self.progress, "OMIDIENT"):
            rows = torch.randperm(x.shape[1], generator=generator)[:128]
            b, has = x[:, rows], present[:, rows]
            shared, part, alpha = network(b + 1.2 * torch.randn(b.shape, generator=generator), has)
            own = normalize(alpha, p=1, dim=3).flatten(2) @ network.group_decoder
            loss = (((b - part).square() + (b - part - own).square()).sum(2) * has).mean()
            loss = loss - 10 * (shared[0] * shared[1:]).sum(2).mean() + 20 * shared.mean(1).square().sum()
            grads = list(torch.autograd.grad(loss, params))
            with torch.no_grad():
                adam(
                    params,
                    grads,
                    m,
                    v,
                    [],
                    t,
                    amsgrad=False,
                    beta1=0.9,
                    beta2=0.99,
                    lr=0.02,
                    weight_decay=0,
                    eps=1e-8,
                    maximize=False,
                )
            losses.append(loss.item())
        history = pd.DataFrame({"step": range(1, self.n_steps + 1), "loss": losses})
        tables = {
            "history": history,
            "variance_explained": schema.table()[["omic"]],
            "groups": schema.table()[["omic"]],
        }
        weights = {k: w.numpy() for k, w in network.state_dict().items()}
        held_out = HeldOutScores.measure(schema, cohort, self.random_state)
        return State(reductions, weights, Imputer.learn(filled, present), held_out, tables)

    @torch.no_grad()
    def _embed(self, scores: list[np.ndarray]) -> dict[str, np.ndarray]:
        state, tensors = self._state, [torch.from_numpy(s) for s in scores]
        present = torch.stack([~t.isnan().all(1) for t in tensors])
        x = torch.stack(
            [r.apply(f) for r, f in zip(state.reductions, state.imputer.fill_gaps(tensors), strict=True)]
        )
        network = Network(len(x), self.n_shared, self.n_groups, self.group_size)
        network.load_state_dict({k: torch.from_numpy(w) for k, w in state.weights.items()})
        shared, _, alpha = network(x, present)
        means = torch.where(present[..., None], normalize(alpha, p=1, dim=3).flatten(2), 1 / self.group_size)
        blocks = {JOINT: normalize(shared.sum(0)), SHARED: shared.sum(0) / present.sum(0)[:, None]}
        return {k: b.numpy() for k, b in (blocks | dict(zip(self._schema.omics, means, strict=True))).items()}
