"""A small signature: the fewest features that keep the held-out score."""
