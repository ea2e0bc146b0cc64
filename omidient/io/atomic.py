"""Writing a file whole or not at all."""

import os
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from ..wording import Argument, Message


@contextmanager
def atomic_write(path: str | os.PathLike[str], *, overwrite: bool = False) -> Iterator[Path]:
    """Yield a scratch path that becomes `path` only if the block ends without an error."""
    path = Path(path).expanduser()
    if path.exists() and not overwrite:
        raise FileExistsError(
            Message(f"{path} exists. Choose another path, or pass ", Argument("overwrite", True), ".")
        )
    if not path.parent.is_dir():
        raise FileNotFoundError(f"Cannot write {path}: the folder {path.parent} does not exist.")
    with tempfile.TemporaryDirectory(dir=path.parent, prefix=".omidient-") as folder:
        scratch = Path(folder, path.name)
        yield scratch
        # A full disk may only show when the data is flushed.
        with scratch.open("rb+") as written:
            os.fsync(written.fileno())
        scratch.replace(path)
