"""Gene sets, and their tests on learned dimensions and classes of samples."""
