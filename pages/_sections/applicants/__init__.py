"""Sections of the Applicants screen."""
