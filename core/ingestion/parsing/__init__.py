"""Typed text to numbers, dates, categories and identifiers."""
