"""Sections of the Data screen."""
