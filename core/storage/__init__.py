"""Persistence: the study file, its records and audit log, and the workspace directory."""
