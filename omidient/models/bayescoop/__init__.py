"""BayesCOOP: Bayesian cooperative learning (Roy et al. 2025, doi:10.1101/2025.10.23.684056)."""
