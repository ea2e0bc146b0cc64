"""How far imputed values can be trusted."""
