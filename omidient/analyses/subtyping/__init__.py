"""Subtypes of a latent: how many there are, who belongs to each, and what marks them."""
