"""A folder for each analysis: its verb, its computation, its plots and its section of the report."""
