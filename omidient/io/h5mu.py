"""Reading and writing an .h5mu file the same way on mudata 0.3 and 0.4."""

import io
import logging
import os
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import mudata
import pandas as pd

from ..cohort import quoted

logger = logging.getLogger("omidient.io")


@contextmanager
def quiet_mudata() -> Iterator[None]:
    """Hide mudata's notices about its next release and about a gene being in two omics, which is fine."""
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", r"From 0\.4 \.update", FutureWarning)
        warnings.filterwarnings("ignore", "var_names are not unique|Cannot join columns", UserWarning)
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


def write_h5mu(mdata: mudata.MuData, path: Path) -> None:
    """Write `mdata`, first renaming those of its clinical columns that the format cannot hold."""
    for part in (mdata, *mdata.mod.values()):
        part.obs = storable_names(part.obs, "obs")
    path.write_bytes(b"")
    image = _Image(path)
    with quiet_mudata():
        mudata.write_h5mu(image, mdata)
    with path.open("ab") as file:
        file.write(image.getbuffer()[file.tell() :])


class _Image(io.BytesIO):
    """An HDF5 file built in memory, because HDF5 crashes the process when it meets a full disk.

    h5py takes it for a file object. mudata takes it for a path, and writes the file's opening block there.
    """

    def __init__(self, path: Path) -> None:
        self.path = path

    def __fspath__(self) -> str:
        return str(self.path)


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
