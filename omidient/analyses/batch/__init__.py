"""Batch correction around `limma::removeBatchEffect`, from either language."""
