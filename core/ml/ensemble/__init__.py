"""The calibrated ensemble that produces probabilities."""
