"""OMIDIENT: a product-of-Dirichlet auto-encoder with a contrastive shared latent."""

from .model import Omidient

__all__ = ["Omidient"]
