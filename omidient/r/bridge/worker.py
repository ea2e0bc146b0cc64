"""A Python process of its own for fits and analyses, since they may need torch.

Loaded into R's process on Linux, torch binds to R's BLAS in place of its own. With R's default BLAS that
makes a fit ten times slower, and with any it changes the rounding, so that R and Python would disagree.
"""

import atexit
import multiprocessing
import os
import pickle
import signal
import socket
import sysconfig
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import cache
from multiprocessing.connection import wait
from multiprocessing.process import BaseProcess
from pathlib import Path
from typing import Any

from tqdm import tqdm

from .wire import Record

_HUNG_UP = (EOFError, ConnectionError, pickle.UnpicklingError)


def run_here(name: str, arguments: Record) -> Record:
    """`session.run`, in this process."""
    try:
        # Imported late, so that an R that only fits and predicts loads mudata once, not twice.
        from .session import run

        return run(name, arguments)
    except ImportError as error:
        return {"status": "incomplete", "text": str(error)}


def run_apart(name: str, arguments: Record) -> Record:
    """`session.run`, in the worker."""
    callbacks = [function.pop("call") for function in _functions(arguments)]
    process, line = _worker(os.getpid())
    try:
        callback, content = _exchange(line, (name, arguments, Path.cwd()))
        while callback is not None:
            callback, content = _exchange(line, callbacks[callback](content))
        return content
    except BaseException as error:
        process.kill()
        process.join()
        line.close()
        _worker.cache_clear()
        if isinstance(error, _HUNG_UP):
            text = "The Python process that runs the model died. If memory ran out, use fewer features."
            return {"status": "failed", "text": text}
        raise


@cache
def _worker(_owner: int) -> tuple[BaseProcess, socket.socket]:
    """Start a worker for the process `_owner`: a fork of R, as in mclapply, must not share its parent's."""
    ours, theirs = socket.socketpair()
    with theirs, _own_libraries_first():
        process = multiprocessing.get_context("spawn").Process(target=_serve, args=(theirs,), daemon=True)
        process.start()
    atexit.register(ours.close)
    return process, ours


@contextmanager
def _own_libraries_first() -> Iterator[None]:
    """R has its children search the system's libraries first, where another release's libpython may be."""
    inherited = os.environ.get("LD_LIBRARY_PATH")
    if inherited:
        os.environ["LD_LIBRARY_PATH"] = f"{sysconfig.get_config_var('LIBDIR')}{os.pathsep}{inherited}"
    try:
        yield
    finally:
        if inherited:
            os.environ["LD_LIBRARY_PATH"] = inherited


def _functions(arguments: Record) -> list[Record]:
    return [item for item in arguments["items"] if isinstance(item, dict) and item["type"] == "function"]


def _exchange(line: socket.socket, message: Any) -> Any:
    # Pickled straight into the socket: multiprocessing's pipes would copy each omic several times.
    with line.makefile("wb") as stream:
        pickle.dump(message, stream, protocol=5)
    return _receive(line)


def _receive(line: socket.socket) -> Any:
    # Waking up gives Python the chance to see an interrupt.
    while not wait([line], 0.1):
        pass
    with line.makefile("rb") as stream:
        return pickle.load(stream)


def _serve(line: socket.socket) -> None:
    # Ctrl-C in a terminal reaches this process too, but it is R's to act on.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    # tqdm's own lock is a semaphore, which a killed worker would leak.
    tqdm.set_lock(threading.RLock())
    with suppress(*_HUNG_UP):
        request = _receive(line)
        while True:
            name, arguments, folder = request
            os.chdir(folder)
            for number, function in enumerate(_functions(arguments)):
                function["call"] = lambda content, number=number: _exchange(line, (number, content))
            reply = run_here(name, arguments)
            del request, arguments
            request = _exchange(line, (None, reply))
