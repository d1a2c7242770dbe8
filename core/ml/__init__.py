"""Machine learning: from a validated table to calibrated tier probabilities."""
