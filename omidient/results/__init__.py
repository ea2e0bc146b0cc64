"""What fits and analyses keep in a MuData. No other part reads or writes `uns`."""

from .fit import Fit
from .records import DEFAULT_LATENT, key_of, subtype_column
from .result import Draft, Result, subtypes_in_use

__all__ = ["DEFAULT_LATENT", "Draft", "Fit", "Result", "key_of", "subtype_column", "subtypes_in_use"]
