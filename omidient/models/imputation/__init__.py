"""Filling in what was not measured, in closed form, from the covariance of the training cohort."""

from .axes import clip, stored_rank
from .gaps import has_omic, training_scores
from .imputer import Imputer
from .validation import HeldOutScores

__all__ = ["HeldOutScores", "Imputer", "clip", "has_omic", "stored_rank", "training_scores"]
