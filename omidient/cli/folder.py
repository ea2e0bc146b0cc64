"""The folder of results: checked before any work, and filled all at once or not at all."""

import os
import signal
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path

from ..io.atomic import atomic_write

MUDATA, MODEL = "omidient.h5mu", "model.omidient"
LATENTS = ("latents", "latents_shared", "latents_specific")
DIAGNOSTICS = ("omics", "dimensions", "history", "variance_explained", "groups", "imputation")
# The largest come last: they are then flushed first, so a full disk shows before anything is replaced.
FILES = (*(f"{table}.csv" for table in (*DIAGNOSTICS, *LATENTS)), MODEL, MUDATA)


class ResultFolder:
    def __init__(self, path: Path, *, overwrite: bool, inputs: Sequence[Path] = ()) -> None:
        self.path, self.overwrite = path.expanduser(), overwrite
        nearest = next(
            place for place in (self.path, *self.path.absolute().parents) if os.path.lexists(place)
        )
        if not nearest.is_dir() or not os.access(nearest, os.W_OK | os.X_OK):
            raise OSError(f"{nearest} is not a folder that you can write to. Choose another --out.")
        taken = [self.path / name for name in FILES if (self.path / name).exists()]
        sources = {source.expanduser().resolve() for source in inputs}
        for file in taken:
            if file.resolve() in sources or file.is_dir():
                what = "a folder" if file.is_dir() else "an input of this run"
                raise FileExistsError(
                    f"{file} is {what}, and a result would replace it. Choose another --out."
                )
        if taken and not overwrite:
            raise FileExistsError(
                f"{self.path} already holds {', '.join(file.name for file in taken)}. "
                "Choose another --out, or pass --overwrite."
            )

    @contextmanager
    def writing(self) -> Iterator[dict[str, Path]]:
        """Yield a scratch path for each of `FILES`; they take their places once all are written."""
        self.path.mkdir(parents=True, exist_ok=True)
        on_interrupt = signal.getsignal(signal.SIGINT)
        try:
            with ExitStack() as stack:
                yield {
                    name: stack.enter_context(atomic_write(self.path / name, overwrite=self.overwrite))
                    for name in FILES
                }
                # Ctrl-C between two renames would leave the results of two runs mixed.
                signal.signal(signal.SIGINT, signal.SIG_IGN)
        except OSError as error:
            cause = os.strerror(error.errno) if error.errno else error
            raise OSError(f"Cannot write the results to {self.path}: {cause}.") from error
        finally:
            signal.signal(signal.SIGINT, on_interrupt)
