"""The features that a fitted model leans on."""
