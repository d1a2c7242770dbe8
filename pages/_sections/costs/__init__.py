"""Sections of the Costs screen."""
