"""Both directions of the R bridge: `session` calls R from Python, and `bridge` answers R's calls."""
