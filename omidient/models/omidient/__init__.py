"""OMIDIENT: a product-of-Dirichlet auto-encoder with a contrastive shared latent."""
