"""A Python process of its own for all that needs torch.

Loaded into R's process on Linux, torch binds to R's BLAS in place of its own. With R's default BLAS that
makes a fit ten times slower, and with any it changes the rounding, so that R and Python would disagree.
"""

import multiprocessing
import os
import signal
from functools import cache, partial
from multiprocessing.connection import Connection
from multiprocessing.process import BaseProcess
from pathlib import Path

from .wire import Record, Unwound


def run_here(name: str, arguments: Record) -> Record:
    """`session.run`, in this process."""
    try:
        # Imported late, so that an R that only fits and predicts loads mudata once, not twice.
        from .session import run

        return run(name, arguments)
    except ImportError as error:
        return {"status": "incomplete", "text": str(error)}


def run_apart(name: str, arguments: Record) -> Record:
    """`session.run`, in the worker. R functions among the arguments are told, not asked."""
    callbacks = [function.pop("call") for function in _functions(arguments)]
    process, connection = _worker(os.getpid())
    try:
        connection.send((name, arguments, Path.cwd()))
        while True:
            # Waking up gives Python the chance to see an interrupt.
            if connection.poll(0.1):
                callback, content = connection.recv()
                if callback is None:
                    return content
                if not callbacks[callback](content)["finished"]:
                    raise Unwound
    except BaseException as error:
        process.kill()
        process.join()
        _worker.cache_clear()
        if isinstance(error, EOFError | ConnectionError):
            text = "The Python process that runs the model died. If memory ran out, use fewer features."
            return {"status": "failed", "text": text}
        raise


@cache
def _worker(_owner: int) -> tuple[BaseProcess, Connection]:
    """Start a worker for the process `_owner`: a fork of R, as in mclapply, must not share its parent's."""
    context = multiprocessing.get_context("spawn")
    ours, theirs = context.Pipe()
    process = context.Process(target=_serve, args=(theirs,), daemon=True)
    process.start()
    theirs.close()
    return process, ours


def _functions(arguments: Record) -> list[Record]:
    return [item for item in arguments["items"] if isinstance(item, dict) and item["type"] == "function"]


def _serve(connection: Connection) -> None:
    # Ctrl-C in a terminal reaches this process too, but it is R's to act on.
    signal.signal(signal.SIGINT, signal.SIG_IGN)

    def tell(callback: int, content: Record) -> Record:
        connection.send((callback, content))
        return {"finished": True, "value": None}

    try:
        while True:
            name, arguments, folder = connection.recv()
            os.chdir(folder)
            for number, function in enumerate(_functions(arguments)):
                function["call"] = partial(tell, number)
            connection.send((None, run_here(name, arguments)))
            del arguments
    except (EOFError, ConnectionError):
        # R has ended.
        return
