"""Tests of latent dimensions, Dirichlet groups and subtypes against clinical variables."""
