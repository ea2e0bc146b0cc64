"""Every call from Python to R. rpy2 is only loaded, and R started, by the first call."""
