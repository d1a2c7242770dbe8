"""From probabilities to suggestions, awards and results by group."""
