"""A whole analysis: how far the samples spread along each dimension."""
