"""Reading, streaming and writing MuData files the same way on mudata 0.3 and 0.4."""

import io
import logging
import os
import re
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import anndata
import h5py
import mudata
import pandas as pd
import zarr
from anndata.experimental import read_dispatched
from anndata.io import read_elem, sparse_dataset

from ..cohort import quoted

logger = logging.getLogger("omidient.io")


@contextmanager
def quiet_mudata() -> Iterator[None]:
    """Hide mudata's notices about its next release and about a gene being in two omics, which is fine."""
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", r"From 0\.4 \.update", FutureWarning)
        warnings.filterwarnings("ignore", "var_names are not unique|Cannot join columns", UserWarning)
        # R's writers leave out attributes that nothing needs.
        warnings.filterwarnings("ignore", category=anndata.OldFormatWarning)
        yield


def read_h5mu(path: str | os.PathLike[str]) -> mudata.MuData:
    """Read a whole .h5mu file into memory."""
    if not Path(path).expanduser().is_file():
        raise FileNotFoundError(f"There is no file {path}.")
    try:
        with quiet_mudata():
            return mudata.read_h5mu(Path(path).expanduser())
    except (OSError, ValueError, KeyError, TypeError) as error:
        raise ValueError(f"{path} cannot be read as an .h5mu file: {error}") from error


def open_mudata(path: str | os.PathLike[str]) -> mudata.MuData:
    """Open an .h5mu file or a Zarr store, leaving each omic's `.X` and layers on disk.

    Fits and analyses then read them in blocks. Results go to memory; the file is never changed.
    """
    path = Path(path).expanduser()
    if not path.exists():
        raise FileNotFoundError(f"There is no file {path}.")

    def read(function: Callable, name: str, element: Any, iospec: Any) -> Any:
        if re.fullmatch(r"/?mod/[^/]+/(X|layers/[^/]+)", name):
            return element if isinstance(element, h5py.Dataset | zarr.Array) else sparse_dataset(element)
        return function(element)

    try:
        root: Any = zarr.open_group(path, mode="r") if path.is_dir() else h5py.File(path, "r")
        names = root["mod"].attrs.get("mod-order", list(root["mod"]))
        with quiet_mudata():
            omics = {name: read_dispatched(root["mod"][name], read) for name in names}
            omics = {
                name: anndata.AnnData(**omic) if isinstance(omic, dict) else omic
                for name, omic in omics.items()
            }
            slots = {slot: read_elem(root[slot]) for slot in root if slot != "mod"}
            return mudata.MuData(omics, axis=root.attrs.get("axis", 0), **slots)
    except (OSError, ValueError, KeyError, TypeError) as error:
        raise ValueError(f"{path} cannot be read as MuData: {error}") from error


def write_h5mu(mdata: mudata.MuData, path: Path) -> None:
    """Write `mdata`, first renaming those of its clinical columns that the format cannot hold."""
    for part in (mdata, *mdata.mod.values()):
        part.obs = storable_names(part.obs, "obs")
    # pandas 3 stores text in a form that, on pandas 2, anndata reads but will not write again unasked.
    any_text = anndata.settings.override(allow_write_nullable_strings=True)
    with _ShieldedFile(path) as file, quiet_mudata(), any_text:
        try:
            mudata.write_h5mu(file, mdata)
        finally:
            if file.error:
                raise file.error


class _ShieldedFile(io.FileIO):
    """A file that keeps its errors from HDF5, which crashes the process when it meets a full disk.

    h5py takes it for a file object. mudata takes it for a path, and writes the file's opening block there.
    """

    def __init__(self, path: Path) -> None:
        super().__init__(os.fspath(path), "w+")
        self.error: OSError | None = None

    def __fspath__(self) -> str:
        return str(self.name)

    def write(self, data: Any) -> int:
        rest = memoryview(data).cast("B")
        size = len(rest)
        try:
            while rest and not self.error:
                rest = rest[super().write(rest) :]
        except OSError as error:
            self.error = error
        return size

    def truncate(self, size: int | None = None) -> int:
        try:
            return super().truncate(size)
        except OSError as error:
            self.error = error
            return 0


def storable_names(table: pd.DataFrame, where: str) -> pd.DataFrame:
    """Rename the columns that HDF5 cannot store, such as ER/PR to ER_PR."""
    reserved = {"": "row", ".": "_", "_index": "index"}
    renamed = {name: reserved.get(name, name.replace("/", "_")) for name in table.columns}
    names = pd.Index([renamed[name] for name in table.columns])
    if names.has_duplicates:
        raise ValueError(
            f"{where} has several columns that would be stored as "
            f"{quoted(names[names.duplicated()].unique())}. Give each column a name of its own."
        )
    for old, new in renamed.items():
        if old and old != new:
            logger.info("%s: column %r is stored as %r, a name that an .h5mu file can hold.", where, old, new)
    return table.set_axis(names, axis=1)
