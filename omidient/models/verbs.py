"""What the methods' functions in `om.tl` share."""

import inspect
from collections.abc import Callable
from typing import Any, TypeVar

from mudata import MuData

from ..results import Fit
from .contract import Model

Function = TypeVar("Function", bound=Callable[..., Any])
AnyModel = TypeVar("AnyModel", bound=Any)


def with_options_of(model: type) -> Callable[[Function], Function]:
    """Spell out a verb's `**options` as the model's, for help pages, R and the command line."""

    def spelt_out(verb: Function) -> Function:
        signature = inspect.signature(verb)
        *own, key_added, _ = signature.parameters.values()
        options = [
            o for o in inspect.signature(model).parameters.values() if o.name not in signature.parameters
        ]
        shared = [option for option in options if option.name in Model.__dataclass_fields__]
        everything = [*own, *(option for option in options if option not in shared), *shared, key_added]
        verb.__signature__ = signature.replace(parameters=everything)  # type: ignore[attr-defined]
        return verb

    return spelt_out


def fit_and_annotate(model: AnyModel, mdata: MuData, key_added: str, *outcome: Any, **given: Any) -> AnyModel:
    Fit.require_free(mdata, key_added)
    model.fit(mdata, *outcome, **given)._annotate_own(mdata, key_added)
    return model
