"""The OMIDIENT model as users meet it."""

from collections.abc import Mapping
from dataclasses import dataclass
from itertools import product
from typing import Any

import numpy as np
import pandas as pd
import torch
from mudata import MuData

from ...cohort import Cohort, PerOmic, Schema, number, quoted, whole_number
from ...cohort.memory import minding_memory
from ...cohort.schema import sample_blocks
from ...io.h5mu import quiet_mudata
from ...wording import Argument, InputError, Option
from ..contract import JOINT, Encoder, Unsupervised
from ..progress import tracking
from ..threads import threads_for
from ..training import Trainer, usable_device
from .default import DefaultRecipe, State
from .published import RECIPES as PAPER
from .recipe import Network, Recipe, batches_of, tensors

RECIPES: dict[str, Recipe] = {"default": DefaultRecipe(), **PAPER}
SHARED = "shared"
# The least value of each option that is a count.
COUNTS = {"n_shared": 2, "n_groups": 1, "group_size": 2, "n_steps": 2}


@dataclass(kw_only=True, eq=False, repr=False)
class Omidient(Unsupervised[Network]):
    """A product-of-Dirichlet auto-encoder with a contrastive shared latent.

    Parameters
    ----------
    recipe
        "default"; "published", the paper's own; or one of the paper's comparators: "mocss", "lasso_ae",
        "vae", "lap_dir_vae" and "gam_dir_vae". Each has its own values for the next six options; those in
        brackets are the default's.
    n_shared
        Width of the shared latent (16).
    n_groups, group_size
        Each omic's specific latent is `n_groups` points, each on a simplex of `group_size` categories
        (4 and 8).
    n_steps
        Steps that refine the closed-form start (20): three quarters the shared latent, the rest the groups.
        The other recipes take 100 epochs of minibatches.
    rate, decay
        The learning rate (0.01) and weight decay (1.2). In the default recipe, of the shared latent alone.
    batch
        A sample column of plates, runs or sites, whose effect is taken out of every latent. New patients
        must then be of one of these batches. Only in the default recipe.
    omic_weights
        `{omic: weight}`, to override the fit's own balance: 2 doubles the variance that an omic brings to the
        joint latent, and 0 takes it out. Omics that are not named have 1. Only in the default recipe.
    omics
        The omics to fit on; by default all.
    layer
        The layer to read, for all omics or as `{omic: layer}`; by default `.X`.
    scale
        "linear", "log", "counts", "proportion" or "binary", for all omics or as `{omic: scale}`;
        by default recognised from the values. Counts that were transformed before any correction of depth
        are "log2_counts", "ln_counts", "log10_counts" or "sqrt_counts".
    missing
        The numbers that stand for "not measured", for all omics or as `{omic: numbers}`; by default
        recognised. False takes every number for a measurement, those of a failed assay too.
    subject
        The sample column of patients, where one may have several samples. Those then share every fold and
        permutation, here and in later analyses. By default they are recognised; False takes none to repeat.
    device
        The torch device that trains the networks. The fitted model lives on the CPU.
    progress
        Whether to show a bar, or a function to call with (done, total).
    random_state
        The seed. In the default recipe it chooses the patients of the held-out R2, and the 20,000 samples
        that a larger cohort is learnt from; no latent depends on it otherwise. The order of samples,
        features and omics never matters.

    Examples
    --------
    >>> import omidient as om
    >>> mdata = om.datasets.simulate(n_samples=60, n_features={"mrna": 40, "meth": 30})
    >>> model = om.Omidient(n_steps=20, progress=False).fit(mdata[:50])
    >>> model.latents(mdata[50:])["shared"].shape
    (10, 16)
    """

    key = "omidient"

    recipe: str = "default"
    n_shared: int | None = None
    n_groups: int | None = None
    group_size: int | None = None
    n_steps: int | None = None
    rate: float | None = None
    decay: float | None = None
    batch: str | None = None
    omic_weights: Mapping[str, float] | None = None
    device: str = "cpu"

    def _checked_options(self) -> dict[str, Any]:
        if self.recipe not in list(RECIPES):
            raise ValueError(f"Unknown recipe {self.recipe!r}. The recipes are {quoted(RECIPES, most=20)}.")
        for name in ("batch", "omic_weights"):
            if getattr(self, name) is not None and name not in RECIPES[self.recipe].extra_options:
                raise InputError(
                    Option(name), f" is for the default recipe, not {self.recipe!r}. Leave one out."
                )
        if not isinstance(self.batch, str | None):
            raise InputError(Option("batch"), f" must be the name of one sample column, not {self.batch!r}.")
        given = {name: getattr(self, name) for name in (*COUNTS, "rate", "decay")}
        own = {name: getattr(RECIPES[self.recipe], name) if v is None else v for name, v in given.items()}
        counts = {
            k: whole_number(k, own[k], least=least) for k, least in COUNTS.items() if own[k] is not None
        }
        return counts | {
            "rate": number("rate", own["rate"]),
            "decay": number("decay", own["decay"], zero=True),
            "omic_weights": _checked_weights(self.omic_weights),
        }

    @property
    def batch_column(self) -> str | None:
        return self.batch

    @minding_memory("Imputing")
    def impute(self, mdata: MuData, *, layer: PerOmic = None, harmonise: bool = False) -> MuData:
        """Return every training omic for every sample of `mdata`, in input units, observed values kept.

        In each omic, `layers["imputed"]` marks the filled entries, and `layers["lower"]` and `["upper"]`
        are their 95% intervals. `var` has each feature's held-out R2 for an absent omic (`r2_omic_hidden`)
        and for a scattered gap (`r2_entries_hidden`). Only the default recipe measures the intervals and
        the R2; the others leave NaN. With `harmonise`, all values are in the training units.
        """
        cohort, state = self._place(mdata, layer, harmonise, batches=False).cohort, self._state
        imputed = state.impute(tensors(z_scores)[0] for z_scores in self.schema_.in_blocks(cohort))
        with threads_for(cohort.omics.values()):
            predictions = ([[part.numpy() for part in omic] for omic in batch] for batch in imputed)
            omics = self.schema_.restore(cohort, predictions, *state.held_out_r2)
        with quiet_mudata():
            result = MuData(omics)
        result.obs = mdata.obs.copy()
        return result

    def encoder(self, cohort: Cohort, block: str) -> Encoder:
        state = self._state
        present = torch.from_numpy(np.array([omic.present for omic in cohort.omics.values()]))
        reduced = [
            state.reduce(*tensors(self.schema_.standardise(samples)), batches_of(samples))
            for samples in sample_blocks(cohort)
        ]
        widths = [omic.shape[1] for omic in reduced[0]]
        return Encoder(
            torch.cat([torch.cat(list(omics), dim=1) for omics in reduced]).numpy(),
            lambda components: self._named(*state.encode_reduced(components.split(widths, 1), present))[
                block
            ],
            state.loadings,
        )

    @property
    def dimensions_(self) -> pd.DataFrame:
        n_shared, n_groups, size = (self.options_[name] for name in ("n_shared", "n_groups", "group_size"))
        grouped, widths = self._state.on_simplex, {JOINT: self._state.n_joint, SHARED: n_shared}
        rows = [(block, f"{block}_{i + 1}", "", 0) for block, width in widths.items() for i in range(width)]
        for omic, i in product(self.schema_.omics, range(n_groups * size)):
            group, k = 1 + i // size, 1 + i % size
            rows.append(
                (omic, f"{omic}_g{group}_k{k}" if grouped else f"{omic}_{i + 1}", omic, group * grouped)
            )
        return pd.DataFrame(rows, columns=["block", "dimension", "omic", "group"])

    @property
    def diagnostics_(self) -> dict[str, pd.DataFrame]:
        omics, factors = list(self.schema_.omics), self._state.factors
        return self._state.tables(omics) | (factors.tables(omics, self._joint_names) if factors else {})

    @property
    def feature_tables_(self) -> dict[str, pd.DataFrame]:
        """The loadings: each feature's correlation with each joint dimension, in the training samples."""
        if not (factors := self._state.factors):
            return {}
        return {
            name: pd.DataFrame(loadings.numpy(), omic.sorted_features, self._joint_names).loc[omic.features]
            for (name, omic), loadings in zip(self.schema_.omics.items(), factors.loadings, strict=True)
        }

    @property
    def _joint_names(self) -> list[str]:
        return [f"{JOINT}_{i + 1}" for i in range(self._state.n_joint)]

    @property
    def _rows(self) -> dict[str, np.ndarray]:
        if not isinstance(self._state, State):
            return {}
        kept = zip(self.schema_.omics, self._state.imputer.rows, self._state.imputer.n_samples, strict=True)
        return {name: rows.numpy() / np.float32(n**0.5) for name, rows, n in kept}

    def bytes_needed(self, cohort: Cohort) -> float:
        return RECIPES[self.recipe].bytes_needed(cohort)

    @classmethod
    def _state_type(cls, options: dict[str, Any]) -> type:
        return RECIPES[options["recipe"]].state_type

    def _learn(self, schema: Schema, cohort: Cohort) -> Network:
        if reserved := {JOINT, SHARED} & set(schema.omics):
            raise ValueError(f"An omic cannot be named {reserved.pop()!r}, as a latent is. Rename the omic.")
        weights = self.omic_weights or {}
        if unknown := [name for name in weights if name not in schema.omics]:
            known = f" names {quoted(unknown)}, but the fit's omics are {quoted(schema.omics, 20)}."
            raise InputError(Option("omic_weights"), known)
        if not any(weights.get(name, 1) for name in schema.omics):
            raise InputError(Option("omic_weights"), " is 0 for every omic. Give at least one a weight.")
        recipe, device = RECIPES[self.recipe], usable_device(self.device)
        n_steps = self.n_steps or recipe.steps_for(len(cohort.samples))
        with tracking(n_steps + recipe.other_work + 1, self.progress, "OMIDIENT") as on_step:
            state = recipe.learn(
                schema,
                cohort,
                n_shared=self.n_shared,
                group_shape=(self.n_groups, self.group_size),
                n_steps=n_steps,
                rate=self.rate,
                decay=self.decay,
                trainer=Trainer(device, torch.Generator().manual_seed(self.random_state), on_step),
                measured=self._judges,
                **({"omic_weights": weights} if weights else {}),
            )
            on_step()
        return state

    def _embed_samples(self, samples: Cohort) -> dict[str, np.ndarray]:
        batches = batches_of(samples)
        if samples.batches is None and (n := len(self.schema_.batches)):
            # A harmonised study is of the average batch.
            batches = batches.expand(-1, n) / n
        return self._embed(self.schema_.standardise(samples), batches)

    def _embed(
        self, z_scores: list[np.ndarray], batches: torch.Tensor | None = None
    ) -> dict[str, np.ndarray]:
        omics, present = tensors(z_scores)
        reduced = self._state.reduce(omics, present, torch.ones(1, 1) if batches is None else batches)
        blocks = self._named(*self._state.encode_reduced(reduced, present))
        return {name: block.numpy() for name, block in blocks.items()}

    def _named(
        self, joint: torch.Tensor, shared: torch.Tensor, specific: torch.Tensor
    ) -> dict[str, torch.Tensor]:
        return {JOINT: joint, SHARED: shared, **dict(zip(self.schema_.omics, specific, strict=True))}


def _checked_weights(weights: object) -> dict[str, float] | None:
    if weights is None:
        return None
    if not isinstance(weights, Mapping):
        example = Argument("omic_weights", {"mrna": 2})
        raise InputError(Option("omic_weights"), " must name its omics, as in ", example, ".")
    return {name: number("omic_weights", weight, zero=True) for name, weight in weights.items()} or None
