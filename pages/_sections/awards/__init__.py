"""Sections of the Awards screen."""
