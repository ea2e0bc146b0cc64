"""What the scripts that build the bundled cohorts share."""

import hashlib
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from zipfile import ZipFile

import mudata
import numpy as np
import pandas as pd
from anndata import AnnData

from omidient.io import atomic_write
from omidient.io.h5mu import quiet_mudata

DATA = Path(__file__).parents[1] / "omidient" / "datasets" / "data"
# Values are rounded to a binary fraction, far below assay noise, so that they compress well.
STEP = 1 / 128


@contextmanager
def wheel_of(release: str, sha256: str) -> Iterator[ZipFile]:
    """Download a release from PyPI, and open it without installing it."""
    pip = [sys.executable, "-m", "pip", "download", "--no-deps", "--only-binary=:all:"]
    with tempfile.TemporaryDirectory() as folder:
        subprocess.run([*pip, "--dest", folder, release], check=True)
        (wheel,) = Path(folder).glob("*.whl")
        if hashlib.sha256(wheel.read_bytes()).hexdigest() != sha256:
            sys.exit(f"{wheel.name} is not the file that this script was written for.")
        with ZipFile(wheel) as opened:
            yield opened


def most_variable(table: pd.DataFrame, n_features: int) -> pd.DataFrame:
    """The columns that vary most, by name: a source's own order may rank them by a label."""
    return table[sorted(table.var().nlargest(n_features).index)]


def rounded(table: pd.DataFrame) -> AnnData:
    return AnnData(((table / STEP).round() * STEP).astype(np.float32))


def write(name: str, omics: dict[str, AnnData], obs: pd.DataFrame) -> None:
    target = DATA / f"{name}.h5mu"
    with quiet_mudata(), atomic_write(target, overwrite=True) as scratch:
        mdata = mudata.MuData(omics)
        mdata.obs = obs.loc[mdata.obs_names]
        mdata.write(scratch, compression="gzip", compression_opts=9, shuffle=True)
    print(f"Wrote {target} ({target.stat().st_size / 1e6:.1f} MB)")
