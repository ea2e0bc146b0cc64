"""The options of one fit: their defaults, their checks, and what they come to on a cohort."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Self

from ...cohort import number, quoted, whole_number
from ...wording import InputError, Option

SHARE = 0.1
FEWEST_COMPONENTS, MOST_COMPONENTS = 10, 32

FeatureCount = float | Mapping[str, float]


@dataclass(frozen=True)
class Settings:
    """What the three stages need. `n_kept` has a count for each omic."""

    n_kept: tuple[int, ...]
    n_components: int
    sparsity: float
    learning_rate: float
    code_rate: float
    n_steps: int

    @classmethod
    def resolve(cls, options: Mapping[str, Any], widths: Mapping[str, int]) -> Self:
        """Spell out a model's options, for omics that have `widths` features that vary."""
        wanted = options["n_features"]
        wanted = wanted if isinstance(wanted, Mapping) else dict.fromkeys(widths, wanted)
        if unknown := set(wanted) - set(widths):
            raise InputError(
                Option("n_features"), f" names {quoted(unknown)}, but the omics are {quoted(widths, 20)}."
            )
        n_kept = tuple(_count(wanted.get(omic, SHARE), width) for omic, width in widths.items())
        usual = min(max(min(n_kept) // 2, FEWEST_COMPONENTS), MOST_COMPONENTS, sum(n_kept))
        rest = (options[name] for name in ("sparsity", "learning_rate", "code_rate", "n_steps"))
        return cls(n_kept, options["n_components"] or usual, *rest)


def checked(name: str, value: Any) -> Any:
    """Return the value of an option as a plain number, or refuse it."""
    if name in ("n_components", "n_steps"):
        return whole_number(name, value, least=2)
    if name == "sparsity":
        # From 1 on, the best reconstruction of any feature is zero.
        return number(name, value, zero=True, below=1)
    size = number(name, value)
    if name != "n_features" or (isinstance(value, float) and size <= 1):
        return size
    if size % 1:
        raise InputError(Option(name), f" must be a count, or a share between 0 and 1, not {value!r}.")
    return int(size)


def _count(wanted: float, width: int) -> int:
    count = int(round(wanted * width, 6)) if isinstance(wanted, float) else wanted
    return min(max(count, 1), width)
