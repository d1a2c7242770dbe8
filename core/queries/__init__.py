"""Reads and derived values without access checks. Only services and training import them."""
