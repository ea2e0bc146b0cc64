"""The Integrated Sources Model and its latent variant (Fogel et al., 2024)."""
