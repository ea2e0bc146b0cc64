"""One self-contained HTML page of a fit and its analyses."""
