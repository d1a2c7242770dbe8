"""Feature selection by neighborhood component analysis (NCA)."""
