"""Figures with a column for each sample: a heatmap of all omics, and an oncoprint."""
