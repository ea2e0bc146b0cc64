"""The OMIDIENT model as users meet it."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
import torch
from mudata import MuData

from ...cohort import Cohort, PerOmic, Schema
from ...io.h5mu import quiet_mudata
from ..contract import JOINT, Model, whole_number
from ..imputation import HeldOutScores, Imputer, fill_training_gaps, has_omic
from ..progress import Progress, tracking
from ..threads import threads_for
from ..training import Trainer, usable_device
from .autoencoder import AutoEncoder
from .diagnostics import Summary

N_SHARED, N_GROUPS, GROUP_SIZE, N_STEPS = 16, 4, 8, 400
SHARED = "shared"


@dataclass(frozen=True)
class State:
    network: AutoEncoder
    summary: Summary
    imputer: Imputer
    held_out: HeldOutScores


class Omidient(Model[State]):
    """A product-of-Dirichlet auto-encoder with a contrastive shared latent.

    Parameters
    ----------
    n_shared
        Width of the shared latent.
    n_groups, group_size
        Each omic's specific latent is `n_groups` points, each on a simplex of `group_size` categories.
    n_steps
        Minibatch steps: nine tenths train the shared latent, the rest the groups.
    omics
        The omics to fit on; by default all.
    layer
        The layer to read, for all omics or as `{omic: layer}`; by default `.X`.
    scale
        "linear", "log", "counts", "proportion" or "binary", for all omics or as `{omic: scale}`;
        by default recognised from the values.
    device
        The torch device that trains the networks. The fitted model lives on the CPU.
    progress
        Whether to show a bar, or a function to call with (done, total).
    random_state
        The seed. The same data and seed give the same model, in any order of samples, features and omics.

    Examples
    --------
    >>> import omidient as om
    >>> mdata = om.datasets.simulate(n_samples=60, n_features={"mrna": 40, "meth": 30})
    >>> model = om.Omidient(n_steps=20, progress=False).fit(mdata[:50])
    >>> model.latents(mdata[50:])["shared"].shape
    (10, 16)
    """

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
        self.n_steps = whole_number("n_steps", n_steps, least=2)
        self.device = device

    def impute(self, mdata: MuData, *, layer: PerOmic = None) -> MuData:
        """Return every training omic for every sample of `mdata`, in input units, observed values kept.

        In each omic, `layers["imputed"]` marks the filled entries, and `var` has each feature's held-out
        R2 for an absent omic (`r2_omic_hidden`) and for a scattered gap (`r2_entries_hidden`).
        """
        cohort, held_out = self._schema.match(mdata, layer), self._state.held_out
        given = self._schema.standardise(cohort)
        with threads_for(given):
            imputed = self._state.imputer.impute(_tensors(given)[0])
        parts = zip(imputed, held_out.feature_omic_hidden, held_out.feature_entries_hidden, strict=True)
        omics = {
            name: self._schema.restore(name, cohort, scores.numpy(), *r2)
            for name, (scores, *r2) in zip(cohort.omics, parts, strict=True)
        }
        with quiet_mudata():
            result = MuData(omics)
        result.obs = mdata.obs.copy()
        return result

    @property
    def dimensions_(self) -> pd.DataFrame:
        widths = {JOINT: self._state.network.fusion.projection.shape[1], SHARED: self.n_shared}
        rows = [(block, f"{block}_{i + 1}", "", 0) for block, width in widths.items() for i in range(width)]
        rows += [
            (omic, f"{omic}_g{group}_k{k}", omic, group)
            for omic in self._schema.omics
            for group in range(1, self.n_groups + 1)
            for k in range(1, self.group_size + 1)
        ]
        return pd.DataFrame(rows, columns=["block", "dimension", "omic", "group"])

    @property
    def diagnostics_(self) -> dict[str, pd.DataFrame]:
        omics, network = list(self._schema.omics), self._state.network
        tables = self._state.summary.tables(omics, network.fusion.omic_weights, network.groups.n_classes)
        return tables | {"imputation": self._state.held_out.table(omics)}

    def _learn(self, schema: Schema, cohort: Cohort) -> State:
        if reserved := {JOINT, SHARED} & set(schema.omics):
            raise ValueError(f"An omic cannot be named {reserved.pop()!r}, as a latent is. Rename the omic.")
        device = usable_device(self.device)
        with tracking(self.n_steps + 1, self.progress, "OMIDIENT") as on_step:
            scores, present = _tensors(schema.standardise(cohort))
            filled = [fill_training_gaps(omic) for omic in scores]
            del scores
            network, summary = AutoEncoder.learn(
                filled,
                [torch.from_numpy(omic.scaler.sd) for omic in schema.omics.values()],
                present,
                n_shared=self.n_shared,
                group_shape=(self.n_groups, self.group_size),
                n_steps=self.n_steps,
                trainer=Trainer(device, torch.Generator().manual_seed(self.random_state), on_step),
            )
            imputer = Imputer.learn(filled, present)
            del filled
            held_out = HeldOutScores.measure(schema, cohort, self.random_state)
            on_step()
        return State(network, summary, imputer, held_out)

    def _embed(self, scores: list[np.ndarray]) -> dict[str, np.ndarray]:
        omics, present = _tensors(scores)
        joint, shared, specific = self._state.network.encode(self._state.imputer.fill_gaps(omics), present)
        blocks = {JOINT: joint, SHARED: shared, **dict(zip(self._schema.omics, specific, strict=True))}
        return {name: block.numpy() for name, block in blocks.items()}


def _tensors(scores: list[np.ndarray]) -> tuple[list[torch.Tensor], torch.Tensor]:
    omics = [torch.from_numpy(omic) for omic in scores]
    return omics, torch.stack([has_omic(omic) for omic in omics])
