"""Remedies as an R user types them."""

import json
from collections.abc import Mapping
from typing import Any

from ... import registry
from ...wording import Door, Words

# The options whose name in R is not Python's in camel case.
RENAMED = {
    "layer": "assay",
    "random_state": "seed",
    "groupby": "groupBy",
    "use_rep": "block",
    "clinical": "variables",
    "n_jobs": "omidient.jobs",
}


class R(Door):
    """R's functions, arguments and values.

    >>> from omidient.wording import Argument, Message
    >>> R().spell(Message(Argument("n_top", 5), " or ", Argument("scale", {"a b": "log"})))
    'nTop=5 or scale=c("a b" = "log")'
    """

    def verb(self, name: str) -> str:
        return f"{registry.verb(name).in_r}()"

    def option(self, name: str) -> str:
        first, *rest = name.split("_")
        return RENAMED.get(name) or first + "".join(word.title() for word in rest)

    def argument(self, name: str, value: Any) -> str:
        return f"{self.option(name)}={'' if value is None else _literal(value)}"

    def words(self, words: Words) -> str:
        return words.r


def _literal(value: Any) -> str:
    if isinstance(value, Mapping):
        return f"c({', '.join(f'{_literal(name)} = {_literal(own)}' for name, own in value.items())})"
    return str(value).upper() if isinstance(value, bool) else json.dumps(value, ensure_ascii=False)
