"""Plots: each only reads the MuData, and returns a matplotlib Figure."""

from ..registry import lazy_names

__getattr__, __dir__ = lazy_names(__name__, tables=".pl.tables")
