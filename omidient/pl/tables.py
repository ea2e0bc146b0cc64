"""The tidy table behind each plot, under the plot's name. Python and R draw from these."""

from ..registry import lazy_names

__getattr__, __dir__ = lazy_names(__name__)
