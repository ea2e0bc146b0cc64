"""Messages that carry their remedy as data. Python, R and the shell each spell it in their own way."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any, Self

from . import registry


@dataclass(frozen=True)
class Verb:
    """A method or an analysis, by its name in the registry."""

    name: str


@dataclass(frozen=True)
class Option:
    """An option as the subject of a sentence, by its name in Python."""

    name: str


@dataclass(frozen=True)
class Argument:
    """An option to pass, perhaps with the value to give it."""

    name: str
    value: Any = None


@dataclass(frozen=True)
class Words:
    """Anything else that differs. Without words of its own, the shell takes Python's."""

    python: str
    r: str
    shell: str | None = None


Part = str | Verb | Option | Argument | Words
NAN, LAYER = Words("NaN", "NA"), Words("layer", "assay")


class Door:
    """Spells a message for Python's users. The other doors override what they spell otherwise."""

    def verb(self, name: str) -> str:
        return f"om.{getattr(registry.verb(name), 'namespace', 'tl')}.{name}"

    def option(self, name: str) -> str:
        return name

    def argument(self, name: str, value: Any) -> str:
        return f"{name}={'' if value is None else repr(value)}"

    def words(self, words: Words) -> str:
        return words.python

    def spell(self, said: object) -> str:
        """The text of a message, or of the exception or warning that holds one."""
        message = message_of(said)
        return "".join(map(self._spell, message.parts)) if isinstance(message, Message) else message

    def _spell(self, part: Part) -> str:
        match part:
            case Verb(name):
                return self.verb(name)
            case Option(name):
                return self.option(name)
            case Argument(name, value):
                return self.argument(name, value)
            case Words():
                return self.words(part)
        return part


class Prose(Door):
    """For a report or a stored table, whose reader may use any door."""

    def verb(self, name: str) -> str:
        return f"“{name.replace('_', ' ')}”"

    def argument(self, name: str, value: Any) -> str:
        return f"the option “{name.replace('_', ' ')}”"

    def words(self, words: Words) -> str:
        return words.shell or words.r


class Message(str):
    """Python's text of a message, with the parts from which another door spells its own.

    >>> Message("Run ", Verb("subtypes"), " with ", Argument("k", 4), ".")
    'Run om.tl.subtypes with k=4.'
    """

    parts: tuple[Part, ...]

    def __new__(cls, *parts: Part) -> Self:
        flat = tuple(own for part in parts for own in (part.parts if isinstance(part, Message) else [part]))
        message = super().__new__(cls, "".join(map(Door()._spell, flat)))
        message.parts = flat
        return message

    def __getnewargs__(self) -> tuple[Any, ...]:
        return self.parts


HARMONISE = Argument("harmonise", True)


class InputError(ValueError):
    """Wrong data or a wrong option. It is made of the parts of a `Message`."""

    def __init__(self, *parts: Part) -> None:
        super().__init__(Message(*parts))


class NotApplicableError(InputError):
    """An analysis or a plot does not apply to this cohort or latent, although no option is wrong."""


class OutdatedError(InputError):
    """A stored result was made from data that has changed since."""


def message_of(said: object) -> str:
    """What an exception, a warning or a log record says, with its parts if it has them."""
    held = said.args[0] if isinstance(said, BaseException) and said.args else getattr(said, "msg", said)
    if isinstance(held, Message):
        return held
    return said.getMessage() if isinstance(said, logging.LogRecord) else str(said)


@contextmanager
def unannounced() -> Iterator[None]:
    """Keep back the reports of work that the user did not ask for. Warnings still pass."""

    def is_warning(record: logging.LogRecord) -> bool:
        return record.levelno >= logging.WARNING

    logger = logging.getLogger("omidient")
    logger.addFilter(is_warning)
    try:
        yield
    finally:
        logger.removeFilter(is_warning)
