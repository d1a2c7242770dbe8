"""Checks for leakage, private data, drift and trainability."""
