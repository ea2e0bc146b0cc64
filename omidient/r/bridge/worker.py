"""The process that answers R; `r_wrapper/R/worker.R` starts it, as `python -m` with the path of a mailbox.

Each side puts its message in the mailbox, a file in R's private temporary folder, and rings with a line on a
pipe. Inside R's own process on Linux, torch would bind to R's BLAS, which is ten times slower and rounds
differently; and R could hold only one Python for all its packages.
"""

import gc
import os
import sys
import threading
from contextlib import suppress
from functools import partial
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from ... import registry
from . import PROTOCOL, serialization


class _Line:
    def __init__(self, mailbox: Path) -> None:
        self.mailbox = mailbox
        self.bell = os.fdopen(os.dup(1), "wb", buffering=0)
        # What libraries print goes to the log, where it cannot be taken for a ring.
        os.dup2(2, 1)

    def send(self, message: Any) -> None:
        with self.mailbox.open("wb") as stream:
            serialization.write(message, stream)
        self.bell.write(b"ring\n")

    def receive(self) -> Any:
        if not sys.stdin.buffer.readline():
            sys.exit()
        with self.mailbox.open("rb") as stream:
            answer = serialization.read(stream)
        self.mailbox.unlink()
        return answer

    def call_back(self, name: str, arguments: Any) -> Any:
        self.send({"callback": name, "arguments": arguments})
        return self.receive()


def serve(mailbox: Path) -> None:
    line = _Line(mailbox)
    if find_spec("torch") is None:
        sys.exit("No module named 'torch'")
    # Imports make many objects and little garbage.
    gc.set_threshold(100_000)
    from tqdm import tqdm

    from .session import run

    # tqdm's own lock is a semaphore, which a killed worker would leak.
    tqdm.set_lock(threading.RLock())
    line.send({"protocol": PROTOCOL})
    while True:
        request = line.receive()
        os.chdir(request["folder"])
        for ticket in request["returned"]:
            del serialization.lent[ticket]
        callbacks = {name: partial(line.call_back, name) for name in request["callbacks"]}
        line.send(run(request["name"], request.pop("arguments"), callbacks))
        if request["name"].startswith("cohorts."):
            # A fit is likely to follow, so its libraries load while R or its user is busy.
            with suppress(Exception):
                registry.methods()[registry.DEFAULT_METHOD].load("model")


if __name__ == "__main__":
    serve(Path(sys.argv[1]))
