"""Which parts of a latent earn its agreement with known classes."""
