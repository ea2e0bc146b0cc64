"""The subtypes that travel in a model's file, so that one file places a patient."""

import shutil
import warnings
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Self

import numpy as np
import pandas as pd
from mudata import MuData

from ...cohort import quoted
from ...cohort.disclosure import FEWEST_PATIENTS
from ...io.h5mu import quiet_mudata
from ...io.model_file import read_model_file, write_model_file
from ...results import Fit, Result
from ...results.result import usual_key
from ...wording import InputError, Verb
from ..state import to_tree


@dataclass(frozen=True)
class Subtypes:
    # What follows the model's key in the name of their latent: "" for the joint one, or such as "_shared".
    suffix: str
    centres: pd.DataFrame
    markers: pd.DataFrame
    sizes: dict[str, int]
    n_left_out: int = 0

    @classmethod
    def of(cls, result: Result, suffix: str = "") -> Self:
        sizes = dict(zip(result["summary"]["subtype"], result["summary"]["n_samples"].tolist(), strict=True))
        markers = result["markers"][["subtype", "omic", "feature", "cohens_d"]]
        return cls(suffix, result["centres"], markers, sizes)

    @classmethod
    def found_in(cls, mdata: MuData, model: Any) -> Self | None:
        """Those of a latent that `model` gives: first under their usual key, and of the joint latent."""
        results = [result for result in Result.all(mdata) if result.method == "subtypes"]
        for result in sorted(results, key=lambda r: (r.key != usual_key("subtypes", r.use_rep), r.use_rep)):
            fit = Fit.behind(mdata, result.use_rep)
            if fit.method == model.key and not result.changed:
                suffix = result.use_rep.removeprefix(f"X_{fit.key}")
                if _gives(model, fit, suffix):
                    return cls.of(result, suffix)
        return None

    @classmethod
    def required_in(cls, mdata: MuData, model: Any) -> Self:
        if not (found := cls.found_in(mdata, model)):
            raise InputError("This cohort has no subtypes from this model. Run ", Verb("subtypes"), " first.")
        return found

    def without_small(self) -> Self | None:
        """Without subtypes whose centre would all but be a patient."""
        sizes = {name: size for name, size in self.sizes.items() if size >= FEWEST_PATIENTS}
        if small := [name for name in self.sizes if name not in sizes]:
            warnings.warn(
                f"The file leaves out the subtypes {quoted(small)}: under {FEWEST_PATIENTS} patients each.",
                stacklevel=3,
            )
        if len(sizes) < 2:
            return None
        centres, markers = (t[t["subtype"].isin(list(sizes))].copy() for t in (self.centres, self.markers))
        # A resample holds only some of a subtype's members.
        thin, dimensions = (
            centres["subtype"].map(sizes).astype(int) < 2 * FEWEST_PATIENTS,
            centres.filter(like="dim_"),
        )
        centres.loc[thin, dimensions.columns] = (
            dimensions[thin].groupby(centres["subtype"], observed=True).transform("first")
        )
        return replace(
            self, centres=centres, markers=markers, sizes=sizes, n_left_out=self.n_left_out + len(small)
        )


def copy_with_subtypes(
    source: Path, mdata: MuData, use_rep: str, target: Path, key: str | None = None
) -> None:
    """Copy the file of the model behind a cohort, with the subtypes that `use_rep` has now, if any.

    The model is not loaded, which is slow. A file from before format 3 stays as it is.
    """
    content, fit = read_model_file(source), Fit.behind(mdata, use_rep)
    found = Result.find(mdata, "subtypes", use_rep, key)
    if "subtypes" not in content or fit.use_rep or not fit.method or not found or found.changed:
        shutil.copyfile(source, target)
        return
    subtypes = Subtypes.of(found, use_rep.removeprefix(f"X_{fit.key}")).without_small()
    write_model_file(target, content | {"subtypes": to_tree(subtypes)}, overwrite=True)


def _gives(model: Any, fit: Fit, suffix: str) -> bool:
    """Whether the model places a few of the samples where the fit has them."""
    stored, layers = (
        fit.mdata.obsm[f"X_{fit.key}{suffix}"][:3],
        {name: fit.read_as(name)[0] for name in fit.omics},
    )
    with quiet_mudata(), warnings.catch_warnings(action="ignore"):
        try:
            latents = model.latents(fit.mdata[:3], layer=layers)
        except ValueError:
            return False
    own = latents.get(suffix[1:], next(iter(latents.values())))
    return own.shape == stored.shape and np.allclose(own, stored, atol=1e-3 * np.abs(stored).max())
