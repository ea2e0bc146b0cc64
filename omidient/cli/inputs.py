"""What a command reads: a cohort, or an earlier run."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

from ..registry import DEFAULT_METHOD
from .folder import MODEL, MUDATA, Record
from .options import Data, Omics
from .settings import by_name, for_all_or_by_omic, missing_codes

if TYPE_CHECKING:
    from mudata import MuData

STREAMED_BYTES = 200_000_000


def read_mudata(path: Path) -> "MuData":
    """Read a small file whole, which is quicker, and stream anything else."""
    from ..io.h5mu import open_mudata, read_h5mu

    path = path.expanduser()
    large = path.is_dir() or (path.exists() and path.stat().st_size > STREAMED_BYTES)
    return open_mudata(path) if large else read_h5mu(path)


def _holds_tables(path: Path) -> bool:
    of_zarr = path.suffix == ".zarr" or any((path / name).exists() for name in ("zarr.json", ".zgroup"))
    return path.is_dir() and not of_zarr


class Source:
    """A cohort's files. Their options are checked at once, and the files are read when asked for."""

    def __init__(self, data: Data, omics: Omics | None = None, *, least_tables: int = 2) -> None:
        self.cohort, self.tables = data.cohort, by_name("--omic", data.omic, "mrna=rna.csv")
        self.options: dict[str, Any] = {
            "samples": data.samples,
            "tcga": data.tcga and data.tcga.split(","),
            "match_by": data.match_by,
            "exclude": data.exclude,
            "orientation": for_all_or_by_omic("--orientation", data.orientation, "mrna=features-in-rows"),
            "decimal": data.decimal,
            "duplicate_features": data.duplicate_features,
            "measure": for_all_or_by_omic("--measure", data.measure, "mrna=TPM"),
            "feature_column": for_all_or_by_omic("--feature-column", data.feature_column, "mrna=gene_name"),
            "sample_column": for_all_or_by_omic("--sample-column", data.sample_column, "protein=Run"),
            "annotation": data.annotation,
            "verbatim": data.verbatim,
        }
        # A folder that is no Zarr store is a portal's download.
        self.study = self.cohort if self.cohort and _holds_tables(self.cohort.expanduser()) else None
        if self.study and self.tables:
            raise ValueError(
                f"Give either a folder or --omic. To mix them, name its omics: --omic mrna={self.study}"
            )
        used = [name for name, value in ({"omic": self.tables} | self.options).items() if value]
        if self.cohort and not self.study and used:
            flag = used[0].replace("_", "-")
            raise ValueError(f"Give either an .h5mu file or tables: --{flag} is for tables.")
        if not self.cohort and len(self.tables) < least_tables:
            wanted = "two or more tables" if least_tables > 1 else "a table for each omic"
            raise ValueError(f"Give an .h5mu file, or {wanted}: --omic mrna=rna.csv --omic meth=meth.tsv")
        if data.layer and (self.study or not self.cohort):
            raise ValueError("Tables have no layers; --layer is for an .h5mu file.")
        omics = omics or Omics()
        # The arguments that every method takes.
        self.selection: dict[str, Any] = {
            "omics": omics.only or None,
            "layer": for_all_or_by_omic("--layer", data.layer, "mrna=counts"),
            "scale": for_all_or_by_omic("--scale", omics.scale, "mrna=counts"),
        }
        if omics.missing:
            self.selection["missing"] = missing_codes(omics.missing)
        if omics.subject:
            self.selection["subject"] = False if omics.subject.lower() == "none" else omics.subject
        self.paths = [
            Path(path) for path in (self.cohort, *(data.samples or ()), *self.tables.values()) if path
        ]

    def read(self, features: Mapping[str, Any] | None = None) -> "MuData":
        if self.cohort and not self.study:
            return read_mudata(self.cohort)
        from ..io import read_omics

        return read_omics(self.study or self.tables, features=features, **self.options)


@dataclass(frozen=True)
class Earlier:
    """What `analyse` starts from and where it writes; `inputs` are the files that it must not replace."""

    cohort: Path
    model: Path | None
    use_rep: str | None
    out: Path
    inputs: list[Path]

    @classmethod
    def of(cls, results: Path, model: Path | None, use_rep: str | None, out: Path | None) -> Self:
        results, model = results.expanduser(), model and model_file(model)
        inputs = [model] if model else []
        if not (results / MUDATA).is_file():
            if not results.exists():
                raise FileNotFoundError(f"There is no file or folder {results}.")
            if not out:
                raise ValueError(f"{results} is not a run's folder, so say where to write with --out FOLDER.")
            return cls(results, model, use_rep, out, [results, *inputs])
        own, out = Record(results).use_rep or f"X_{DEFAULT_METHOD}", out or results
        if use_rep not in (None, own) and out.expanduser().resolve() == results.resolve():
            raise ValueError(f"{results} describes {own!r}. Choose another --out for {use_rep!r}.")
        if not model and (use_rep or own).startswith(own) and (results / MODEL).exists():
            model = results / MODEL
        return cls(results / MUDATA, model, use_rep or own, out, inputs)


def model_file(path: Path) -> Path:
    """The model that `path` means: itself, or that of the run in that folder."""
    path = path.expanduser()
    return path / MODEL if path.is_dir() else path
