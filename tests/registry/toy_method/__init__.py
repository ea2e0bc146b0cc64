"""A whole method: random projections of the z-scores."""
