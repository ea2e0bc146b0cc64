"""Scores of a latent against known classes, on plain arrays."""

from .scores import cluster_scores, neighbour_scores, score_latent

__all__ = ["cluster_scores", "neighbour_scores", "score_latent"]
