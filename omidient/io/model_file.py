"""The model file: safetensors arrays, with everything else as JSON in the header. Loading runs no code."""

import hashlib
import json
import os
from pathlib import Path
from typing import Any

import numpy as np
from safetensors import SafetensorError, safe_open
from safetensors.numpy import save_file

from .atomic import atomic_write

# Format 2 added methods and options to format 1, and format 3 the checksum.
FORMAT_VERSION = 3


def write_model_file(path: str | os.PathLike[str], content: dict[str, Any], *, overwrite: bool) -> None:
    """Write `content`, a tree of JSON values and arrays."""
    arrays: dict[str, np.ndarray] = {}

    def set_aside(value: np.ndarray | np.generic) -> Any:
        if isinstance(value, np.generic):
            return value.item()
        key = str(len(arrays))
        arrays[key] = np.require(value, requirements="C")
        return {"$array": key}

    header = {"format_version": str(FORMAT_VERSION), "omidient": json.dumps(content, default=set_aside)}
    header["sha256"] = _checksum(header, arrays)
    with atomic_write(path, overwrite=overwrite) as scratch:
        scratch.touch()
        usual_mode = scratch.stat().st_mode
        try:
            save_file(arrays, scratch, metadata=header)
        except SafetensorError as error:
            raise OSError(f"Cannot write {path}: {error}") from error
        # safetensors makes its files private, which a shared project folder does not want.
        scratch.chmod(usual_mode)


def read_model_file(path: str | os.PathLike[str]) -> dict[str, Any]:
    path = Path(path).expanduser()
    if not path.is_file():
        raise FileNotFoundError(f"There is no model file {path}.")
    try:
        with safe_open(path, framework="numpy") as file:
            header = file.metadata() or {}
            if (version := int(header["format_version"])) <= FORMAT_VERSION:
                arrays = {key: file.get_tensor(key) for key in file.keys()}  # noqa: SIM118
                if (version > 2 or "sha256" in header) and header["sha256"] != _checksum(header, arrays):
                    raise ValueError("The checksum differs.")
                return json.loads(
                    header["omidient"],
                    object_hook=lambda node: arrays[node["$array"]] if "$array" in node else node,
                )
    except (SafetensorError, KeyError, ValueError) as error:
        raise unreadable(path) from error
    raise ValueError(
        f"{path} has model format {version}, and this release reads up to {FORMAT_VERSION}. Upgrade omidient."
    )


def _checksum(header: dict[str, str], arrays: dict[str, np.ndarray]) -> str:
    digest = hashlib.sha256(f"{header['format_version']} {header['omidient']}".encode())
    for key, array in sorted(arrays.items()):
        digest.update(f"{key} {array.dtype.str} {array.shape}".encode())
        digest.update(array.reshape(-1).view(np.uint8).data)
    return digest.hexdigest()


def unreadable(path: str | os.PathLike[str]) -> ValueError:
    return ValueError(f"{path} is not an omidient model, or is cut short or damaged. Copy or save it again.")
