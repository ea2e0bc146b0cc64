"""The methods, and the contract that they share."""

from ..registry import lazy_names

__getattr__, __dir__ = lazy_names(__name__, Model=".models.contract", load=".models.loading")
