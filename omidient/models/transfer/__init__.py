"""Taking a fitted model to new patients: whether they fit it, other platforms, and what they lack."""
