"""The work that `demo` and `run` share: fit, analyse and write."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import typer
from mudata import MuData

from .. import registry
from ..cohort import align, quoted
from ..cohort.overlap import describe_overlap, overlap
from ..io.h5mu import quiet_mudata
from ..results import Fit
from . import summary
from .analyse import ask_all, checked, columns
from .folder import MODEL, ResultFolder
from .options import Method, Questions
from .outputs import result_files
from .settings import arguments, numbers_by_omic, settable


class Run:
    """A fit whose options are checked before any data is read."""

    def __init__(
        self,
        method: Method,
        settings: Mapping[str, Any],
        questions: Questions,
        selection: Mapping[str, Any],
        seed: int,
        *,
        analyse: bool,
    ) -> None:
        self.verb, self.key = registry.methods()[method.method].function, method.method
        self.seed, self.analyse = seed, analyse
        adjusts = "covariates" in settable(self.verb)
        flags = {
            "outcome": method.outcome,
            "recipe": method.recipe,
            "n_components": method.components,
            "n_steps": method.steps,
            "batch": method.batch,
            "omic_weights": numbers_by_omic("--omic-weight", method.omic_weight, "mrna=2") or None,
            # Methods without a device run on the CPU anyway.
            "device": None if method.device == "cpu" else method.device,
            "covariates": questions.covariate if adjusts else None,
        }
        context = {**selection, "random_state": seed}
        self.arguments = arguments(f"--method {self.key}", self.verb, flags, settings, **context)
        self.questions = (
            replace(questions, covariate=None) if adjusts and not questions.survival else questions
        )
        if not analyse and (asked := [name for name, value in vars(self.questions).items() if value]):
            raise ValueError(f"--{asked[0].replace('_', '-')} is for the analyses, which --fit-only skips.")

    def write(self, mdata: MuData, folder: ResultFolder) -> None:
        options, use_rep = dict(self.arguments), f"X_{self.key}"
        for name in options.keys() & {"outcome", "covariates"}:
            options[name] = columns(mdata, options[name])
        questions = checked(mdata, self.questions)
        mdata = covered(mdata, options)
        model = self.verb(mdata, **options)
        typer.echo(summary.of_fit(Fit.behind(mdata, use_rep)))
        if self.analyse:
            ask_all(mdata, model, use_rep, questions, self.seed)
        folder.write(
            {MODEL: model.save, **result_files(mdata, use_rep, report=self.analyse)}, use_rep=use_rep
        )


def covered(mdata: MuData, selection: Mapping[str, Any]) -> MuData:
    """Show who has which omic, and leave out the samples that --only leaves with none."""
    omics = selection.get("omics")
    cohort = align(mdata, omics=omics, layer=selection.get("layer"))
    kept = cohort.covered
    if omics and kept.any() and not kept.all():
        typer.echo(f"Left out, being in none of {quoted(omics)}: {quoted(cohort.samples[~kept])}.", err=True)
        with quiet_mudata():
            mdata, cohort = mdata[kept].copy(), cohort.take(kept)
    typer.echo(describe_overlap(overlap(cohort)))
    return mdata
