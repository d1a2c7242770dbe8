"""Sections of the Studies screen."""
