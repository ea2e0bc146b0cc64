"""Filling in what was not measured, in closed form, from the covariance of the training cohort."""

from .gaps import fill_training_gaps, has_omic
from .imputer import Imputer
from .validation import HeldOutScores

__all__ = ["HeldOutScores", "Imputer", "fill_training_gaps", "has_omic"]
