"""The commands and their options. Heavy libraries load only once the options and the folder are accepted."""

from pathlib import Path
from typing import Annotated

import typer

from .. import __version__
from .console import plain_messages
from .folder import ResultFolder

app = typer.Typer(
    help="Integrate several omics of the same patients.",
    no_args_is_help=True,
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
)

Out = Annotated[Path, typer.Option(metavar="FOLDER", help="Folder for the results; created if need be.")]
Overwrite = Annotated[bool, typer.Option("--overwrite", help="Replace earlier results in that folder.")]
Seed = Annotated[int, typer.Option(min=0, max=2**32 - 1, metavar="N", help="Seed of every random choice.")]
Device = Annotated[str, typer.Option(metavar="NAME", help="A torch device, such as cpu or cuda.")]
Steps = Annotated[int | None, typer.Option(min=2, metavar="N", help="Training steps, if not the default.")]
Repeated = list[str] | None


def _print_version(asked: bool) -> None:
    if asked:
        typer.echo(f"omidient {__version__}")
        raise typer.Exit


@app.callback()
def main(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, is_eager=True, help="Print the version.")
    ] = False,
) -> None:
    pass


@app.command()
def demo(
    out: Out = Path("results"),
    overwrite: Overwrite = False,
    seed: Seed = 0,
    steps: Steps = None,
    device: Device = "cpu",
) -> None:
    """Fit bundled TCGA breast cancers and score them against PAM50."""
    with plain_messages():
        folder = ResultFolder(out, overwrite=overwrite)
        from ..datasets import brca
        from .fit import fit_and_write
        from .summary import agreement_with_pam50

        mdata = brca()
        fit_and_write(mdata, folder, seed=seed, steps=steps, device=device)
        typer.echo(agreement_with_pam50(mdata, seed))


@app.command()
def run(
    out: Out,
    cohort: Annotated[Path | None, typer.Argument(metavar="COHORT.h5mu", help="A MuData file.")] = None,
    omic: Annotated[
        Repeated, typer.Option(metavar="NAME=FILE", help="An omic's table (CSV, TSV, .gz, .xlsx); repeat it.")
    ] = None,
    samples: Annotated[Path | None, typer.Option(metavar="FILE", help="A clinical table.")] = None,
    orientation: Annotated[
        Repeated,
        typer.Option(
            metavar="[OMIC=]WAY", help="features-in-rows or samples-in-rows. Default: told from shared ids."
        ),
    ] = None,
    decimal: Annotated[
        str | None, typer.Option(metavar="MARK", help="'.' or ',', for tables whose numbers leave it open.")
    ] = None,
    only: Annotated[
        Repeated, typer.Option(metavar="OMIC", help="Fit just these omics; repeat it. Default: all.")
    ] = None,
    layer: Annotated[
        Repeated, typer.Option(metavar="[OMIC=]LAYER", help="The layer of the .h5mu to fit. Default: .X.")
    ] = None,
    scale: Annotated[
        Repeated,
        typer.Option(
            metavar="[OMIC=]SCALE",
            help="linear, log, counts, proportion or binary. Default: told from the values.",
        ),
    ] = None,
    overwrite: Overwrite = False,
    seed: Seed = 0,
    steps: Steps = None,
    device: Device = "cpu",
) -> None:
    """Fit your own cohort: an .h5mu file, or one table for each omic."""
    with plain_messages():
        tables = _by_name("--omic", omic or [], "mrna=rna.csv")
        if cohort and (tables or samples or orientation or decimal):
            raise ValueError(
                "Give either an .h5mu file or tables: --omic, --samples, --orientation and --decimal "
                "are for tables."
            )
        if not cohort and len(tables) < 2:
            raise ValueError(
                "Give an .h5mu file, or two or more tables: --omic mrna=rna.csv --omic meth=meth.tsv"
            )
        if layer and not cohort:
            raise ValueError("Tables have no layers; --layer is for an .h5mu file.")
        layers = _for_all_or_by_omic("--layer", layer, "mrna=counts")
        scales = _for_all_or_by_omic("--scale", scale, "mrna=counts")
        ways = _for_all_or_by_omic("--orientation", orientation, "mrna=features-in-rows")
        inputs = [Path(path) for path in (cohort, samples, *tables.values()) if path]
        folder = ResultFolder(out, overwrite=overwrite, inputs=inputs)

        from ..io import read_tables
        from ..io.h5mu import read_h5mu

        mdata = (
            read_h5mu(cohort)
            if cohort
            else read_tables(tables, samples=samples, orientation=ways, decimal=decimal)
        )
        from .fit import fit_and_write

        fit_and_write(
            mdata, folder, seed=seed, steps=steps, device=device, omics=only, layer=layers, scale=scales
        )


def _by_name(option: str, values: list[str], example: str) -> dict[str, str]:
    named: dict[str, str] = {}
    for value in values:
        name, _, setting = value.partition("=")
        if not name or not setting:
            raise ValueError(f"{option} {value!r} must name its omic, as in {option} {example}")
        if name in named:
            raise ValueError(f"{option} is given twice for {name!r}.")
        named[name] = setting
    return named


def _for_all_or_by_omic(option: str, values: Repeated, example: str) -> str | dict[str, str] | None:
    if not values:
        return None
    return values[0] if len(values) == 1 and "=" not in values[0] else _by_name(option, values, example)
