"""How well a latent agrees with known classes."""
