"""Preprocessing: each writes corrected data beside the original."""

from ..registry import lazy_names

__getattr__, __dir__ = lazy_names(__name__, check=".pp._check", neighbors=".pp._neighbors")
