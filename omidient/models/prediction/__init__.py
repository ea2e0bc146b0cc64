"""What the methods that predict share: calibrated probabilities, class sets and held-out scores."""
