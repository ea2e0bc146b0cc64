"""Reading an .h5mu file the same way on mudata 0.3 and 0.4."""

import os
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import mudata


@contextmanager
def quiet_mudata() -> Iterator[None]:
    """Hide mudata's notices about its next release and about a gene being in two omics, which is fine."""
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", r"From 0\.4 \.update", FutureWarning)
        warnings.filterwarnings("ignore", "var_names are not unique|Cannot join columns", UserWarning)
        yield


def read_h5mu(path: str | os.PathLike[str]) -> mudata.MuData:
    """Read a whole .h5mu file into memory."""
    try:
        with quiet_mudata():
            return mudata.read_h5mu(Path(path).expanduser())
    except (OSError, ValueError, KeyError, TypeError) as error:
        if isinstance(error, OSError) and error.errno:
            raise
        raise ValueError(f"{path} is not a complete .h5mu file: {error}") from error
