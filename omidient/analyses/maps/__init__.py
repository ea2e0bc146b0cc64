"""Maps of the samples."""
