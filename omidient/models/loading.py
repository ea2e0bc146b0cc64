"""From a model file of any format to a fitted model."""

import os
from typing import Any

from .. import registry
from ..cohort import Schema
from ..io.model_file import read_model_file, unreadable
from .fitted import PARTS, Fitted, lasting_options
from .migration import upgraded
from .state import from_tree


def load(path: str | os.PathLike[str]) -> Any:
    """Read a model that `save` wrote, in Python or in R."""
    content = read_model_file(path)
    try:
        content = upgraded(content)
        method = {entry.model: entry for entry in registry.methods().values()}[content["method"]].model_type
        model = method(**content["params"])
        options = lasting_options(model.get_params())
        kinds = {"schema": Schema, "state": method._state_type(options)} | PARTS
        model._learnt = Fitted(options, *(from_tree(kind, content[part]) for part, kind in kinds.items()))
    except (KeyError, TypeError, AttributeError) as error:
        raise unreadable(path) from error
    return model
