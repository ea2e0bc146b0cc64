"""How well classes are predicted in patients whom the model did not learn from."""
