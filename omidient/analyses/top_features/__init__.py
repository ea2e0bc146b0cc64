"""The features that follow each dimension of any latent."""
