"""Learnt state, to and from the plain trees that a model file holds. Type annotations are the schema."""

import sys
from dataclasses import fields, is_dataclass
from types import NoneType, UnionType
from typing import Any, Union, get_args, get_origin, get_type_hints

import numpy as np
import pandas as pd

from ..wording import Argument, Message

DIVERGED = Message(
    "The fit turned NaN or infinite, so there is no model. "
    "Look for extreme values in the omics, or choose their scales with ",
    Argument("scale"),
    ".",
)


def to_tree(value: Any) -> Any:
    if is_dataclass(value):
        return {field.name: to_tree(getattr(value, field.name)) for field in fields(value)}
    if _is_tensor(type(value)):
        return value.numpy()
    if isinstance(value, pd.DataFrame):
        return value.to_dict("list")
    if isinstance(value, dict):
        return {key: to_tree(item) for key, item in value.items()}
    if isinstance(value, list) and value and not isinstance(value[0], str):
        return [to_tree(item) for item in value]
    return value


def from_tree(kind: Any, tree: Any) -> Any:
    if get_origin(kind) in (Union, UnionType):
        # Only `X | None` can be told apart in a file.
        (kind,) = set(get_args(kind)) - {NoneType}
        return None if tree is None else from_tree(kind, tree)
    if isinstance(kind, type) and is_dataclass(kind):
        hints = get_type_hints(kind)
        return kind(**{field.name: from_tree(hints[field.name], tree[field.name]) for field in fields(kind)})
    if _is_tensor(kind):
        return sys.modules["torch"].as_tensor(tree)
    if kind is pd.DataFrame:
        return pd.DataFrame(tree)
    if get_origin(kind) is dict:
        return {key: from_tree(get_args(kind)[1], item) for key, item in tree.items()}
    if get_origin(kind) is list and get_args(kind) != (str,):
        return [from_tree(get_args(kind)[0], item) for item in tree]
    return tree


def has_diverged(tree: Any) -> bool:
    """Whether a matrix has no finite entry. A failed fit spreads NaN, where a sound one only marks gaps."""
    if isinstance(tree, np.ndarray):
        return bool(
            tree.ndim > 1 and tree.size and not (np.isfinite(tree.flat[0]) or np.isfinite(tree).any())
        )
    parts = tree.values() if isinstance(tree, dict) else tree if isinstance(tree, list) else ()
    return any(map(has_diverged, parts))


def _is_tensor(kind: Any) -> bool:
    """Asked without importing torch, which a state that holds tensors has done already."""
    return "torch" in sys.modules and kind is sys.modules["torch"].Tensor
