"""All that a model has learnt, which is also what its file holds."""

from dataclasses import dataclass, field
from typing import Any, Generic, TypeVar

from sklearn import exceptions

from .. import __version__
from ..cohort import Schema
from .state import to_tree
from .supervision import Supervision
from .transfer.knowledge import Knowledge
from .transfer.subtypes import Subtypes

State = TypeVar("State")

# They describe where and how visibly a fit runs, so they are no part of a stored result.
SESSION_OPTIONS = ("device", "progress")
# What a model file holds beside the schema and the method's own state.
PARTS = {"supervision": Supervision | None, "knowledge": Knowledge, "subtypes": Subtypes | None}


class NotFittedError(exceptions.NotFittedError):
    """A model was used before `fit`."""


@dataclass(frozen=True)
class Fitted(Generic[State]):
    # The checked options of the fit, which a later `set_params` leaves alone.
    options: dict[str, Any]
    schema: Schema
    state: State
    supervision: Supervision | None
    knowledge: Knowledge = field(default_factory=lambda: Knowledge({}, None))
    # Those that its file carried.
    subtypes: Subtypes | None = None

    def content(self, method: str) -> dict[str, Any]:
        """The plain tree that a model file holds."""
        content = {"method": method, "written_by": __version__, "params": self.options}
        return content | {part: to_tree(getattr(self, part)) for part in ("schema", "state", *PARTS)}


def lasting_options(options: dict[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in options.items() if name not in SESSION_OPTIONS}
