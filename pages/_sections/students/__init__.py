"""Sections of the Students screen."""
