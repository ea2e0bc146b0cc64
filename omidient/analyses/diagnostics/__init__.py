"""What the cohort holds, and what any method's fit says of itself."""
