"""The commands. Heavy libraries load only once the options and the folder are accepted."""

import atexit
import gc
from collections.abc import Callable
from contextlib import AbstractContextManager
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Annotated

import typer

import omidient as om

from .. import registry
from .folder import MODEL, MUDATA, REPORT, UNRECORDED, ResultFolder
from .inputs import Earlier, Source, model_file
from .options import (
    Data,
    Harmonise,
    Method,
    NoReport,
    Omics,
    Out,
    Overwrite,
    Questions,
    Repeated,
    Saved,
    Settings,
    Work,
    analyses,
    one_of,
    option,
    searchable,
    with_groups,
)
from .settings import describe_options, parse_settings
from .spelling import Shell

app = typer.Typer(
    help="Integrate several omics of the same patients.",
    no_args_is_help=True,
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
)
# A folder is checked for these before any work, and for the other tables' names before they are written.
FIT_FILES = (*UNRECORDED, REPORT, "subtypes.csv")
FitOnly = Annotated[bool, typer.Option("--fit-only", help="Skip the analyses and the report.")]


def command(function: Callable[..., None]) -> Callable[..., None]:
    return app.command()(with_groups(function))


def _print_version(asked: bool) -> None:
    if asked:
        typer.echo(f"omidient {om.__version__}")
        raise typer.Exit


@app.callback()
def main(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, is_eager=True, help="Print the version.")
    ] = False,
) -> None:
    # Collecting garbage among the libraries' objects, as they load and at exit, would take about a second.
    gc.set_threshold(100_000)
    atexit.register(gc.freeze)


@command
def demo(
    *,
    out: Out = Path("results"),
    overwrite: Overwrite = False,
    method: Method,
    settings: Settings = None,
    questions: Questions,
    fit_only: FitOnly = False,
    work: Work,
) -> None:
    """Run on bundled TCGA breast cancers, and score against PAM50."""
    folder = ResultFolder(out, FIT_FILES, overwrite=overwrite)
    from .fit import Run
    from .summary import agreement_with_pam50

    if not fit_only:
        usual = Questions(survival="time,event", labels="subtype", gene_sets="go")
        questions = replace(usual, **{name: value for name, value in vars(questions).items() if value})
    job = Run(method, parse_settings(settings), questions, {}, work.seed, analyse=not fit_only)
    mdata = om.datasets.brca()
    with _parallel(work):
        job.write(mdata, folder)
    if not method.outcome:
        typer.echo(agreement_with_pam50(mdata, f"X_{method.method}", work.seed))


@command
def check(data: Data, omics: Omics) -> None:
    """Show what a fit would make of a cohort, and look for swapped or failed samples."""
    source = Source(data, omics, least_tables=1)
    mdata = source.read()
    overview = om.pp.check(mdata, **source.selection)
    typer.echo(f"Clinical columns: {', '.join(mdata.obs.columns) or 'none'}\n")
    problems, notes = ([*map(Shell().spell, messages)] for messages in (overview.problems, overview.notes))
    typer.echo(replace(overview, problems=problems, notes=notes))
    if overview.problems:
        raise typer.Exit(1)
    from .summary import of_samples

    typer.echo(f"\n{of_samples(mdata, source.selection)}")


@command
def run(
    *,
    out: Out,
    overwrite: Overwrite = False,
    data: Data,
    omics: Omics,
    method: Method,
    settings: Settings = None,
    questions: Questions,
    fit_only: FitOnly = False,
    work: Work,
) -> None:
    """Fit a cohort, analyse it and write a report."""
    source = Source(data, omics)
    folder = ResultFolder(out, FIT_FILES, overwrite=overwrite, inputs=source.paths)
    from .fit import Run

    job = Run(method, parse_settings(settings), questions, source.selection, work.seed, analyse=not fit_only)
    with _parallel(work):
        job.write(source.read(), folder)


@command
def analyse(
    *,
    results: Annotated[Path, typer.Argument(metavar="RESULTS", help="A run's folder, or an .h5mu file.")],
    analysis: Annotated[
        str | None,
        typer.Argument(metavar="ANALYSIS", help=f"Just one of {', '.join(analyses())}. Default: as `run`."),
    ] = None,
    out: Annotated[Path | None, option("FOLDER", "Folder for the results. Default: the run's own.")] = None,
    overwrite: Overwrite = False,
    use_rep: Annotated[str | None, option("KEY", "The latent in obsm. Default: the run's.")] = None,
    model: Annotated[Path | None, option("FILE", "The model, for biomarkers. Default: the run's.")] = None,
    questions: Questions,
    settings: Settings = None,
    no_report: NoReport = False,
    work: Work,
) -> None:
    """Analyse a run, or any latent, again without refitting."""
    if analysis:
        one_of("analysis", analysis := analysis.replace("_", "-"), analyses())
    if analysis in (None, "report") and settings:
        raise ValueError("--set is for one analysis. Name it, as in: omidient analyse results/ subtypes")
    if analysis == "report" and (no_report or any(vars(questions).values())):
        raise ValueError("report only shows what the results hold. Leave it out to run the analyses too.")
    earlier = Earlier.of(results, model, use_rep, out)
    folder = ResultFolder(earlier.out, (MUDATA, MODEL, REPORT), overwrite=overwrite, inputs=earlier.inputs)
    from ..models.transfer.subtypes import copy_with_subtypes
    from .analyse import ask, open_latent
    from .outputs import result_files

    mdata, use_rep = open_latent(earlier.cohort, earlier.model, earlier.use_rep)
    with _parallel(work):
        options = parse_settings(settings)
        ask(mdata, analysis, questions, options, model_file=earlier.model, use_rep=use_rep, seed=work.seed)
    kept = {MODEL: partial(copy_with_subtypes, earlier.model, mdata, use_rep)} if earlier.model else {}
    folder.write({**kept, **result_files(mdata, use_rep, report=not no_report)}, use_rep=use_rep)


@command
def predict(
    *,
    model: Saved,
    out: Out,
    overwrite: Overwrite = False,
    data: Data,
    harmonise: Harmonise = False,
    validate: Annotated[
        bool, typer.Option("--validate", help="Test whether the subtypes replicate.")
    ] = False,
    survival: Annotated[str | None, option("TIME,EVENT", "The columns of survival, for --validate.")] = None,
    settings: Settings = None,
    no_report: NoReport = False,
) -> None:
    """Place new patients: latents, subtypes and predictions."""
    if survival and not validate:
        raise ValueError("--survival is for --validate.")
    source, saved = Source(data, least_tables=1), model_file(model)
    names = (MUDATA, "latents.csv", "subtypes.csv", "predictions.csv", *([] if no_report else [REPORT]))
    folder = ResultFolder(out, names, overwrite=overwrite, inputs=[saved, *source.paths])
    from .apply import place

    asked = {"harmonise": harmonise, "validate": validate, "report": not no_report}
    place(saved, source, parse_settings(settings), folder, survival, **asked)


@command
def impute(
    *, model: Saved, out: Out, overwrite: Overwrite = False, data: Data, harmonise: Harmonise = False
) -> None:
    """Fill in missing values and whole omics."""
    source, saved = Source(data, least_tables=1), model_file(model)
    folder = ResultFolder(out, ["imputed.h5mu"], overwrite=overwrite, inputs=[saved, *source.paths])
    from .apply import fill

    fill(saved, source, folder, harmonise=harmonise)


@command
def search(
    *,
    out: Out,
    overwrite: Overwrite = False,
    data: Data,
    omics: Omics,
    method: Annotated[str, option("NAME", f"One of {', '.join(searchable())}.")] = registry.DEFAULT_METHOD,
    settings: Settings = None,
    work: Work,
) -> None:
    """Choose a method's options on held-out data."""
    source = Source(data, omics)
    one_of("--method", method, searchable())
    folder = ResultFolder(out, ["search.csv"], overwrite=overwrite, inputs=source.paths)
    from .choose import search_options

    with _parallel(work):
        search_options(source, method, parse_settings(settings), work.seed, folder)


@command
def compare(
    *,
    out: Out,
    overwrite: Overwrite = False,
    data: Data,
    omics: Omics,
    method: Annotated[
        Repeated, option("NAME", "A method; repeat it. Default: all that need no outcome.")
    ] = None,
    other: Annotated[
        Repeated,
        option(
            "NAME[=FILE]", "Another tool's latent or clusters: in COHORT, or a table by sample; repeat it."
        ),
    ] = None,
    labels: Annotated[str | None, option("COLUMN", "What to score against; TIME,EVENT for survival.")] = None,
    settings: Settings = None,
    work: Work,
) -> None:
    """Compare methods on a cohort."""
    source = Source(data, omics)
    methods = [one_of("--method", name, registry.methods()) for name in method or ()]
    named = (text.partition("=") for text in other or ())
    others = {name: Path(file).expanduser() if file else name for name, _, file in named}
    inputs = [*source.paths, *(path for path in others.values() if isinstance(path, Path))]
    folder = ResultFolder(out, ["compare_scores.csv"], overwrite=overwrite, inputs=inputs)
    from .choose import compare_methods

    with _parallel(work):
        compare_methods(source, methods, others, labels, parse_settings(settings), work.seed, folder)


@command
def options(
    name: Annotated[str, typer.Argument(metavar="NAME", help="A method, an analysis, search or compare.")],
) -> None:
    """List what --set can change."""
    known = [
        entry.name.replace("_", "-") for entry in registry.ENTRIES if entry.name in registry.exports("tl")
    ]
    known = [name for name in known if name not in ("analyse", "assign-subtypes")]
    entry = registry.verb(one_of("name", name.replace("_", "-"), known).replace("-", "_"))
    typer.echo(describe_options(entry.function, getattr(entry, "model_type", None)))


def _parallel(work: Work) -> AbstractContextManager:
    return om.parallel(work.jobs, scheduler=work.scheduler)
