"""OMIDIENT as its paper gives it, and the five auto-encoders that the paper compares it with."""

from .recipes import RECIPES

__all__ = ["RECIPES"]
