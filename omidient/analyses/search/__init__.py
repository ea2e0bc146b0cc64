"""Which of a model's options suit a cohort."""
