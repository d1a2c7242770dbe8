"""Inference of column roles, the identifier, households and tier order."""
