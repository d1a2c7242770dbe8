"""Files to one checked table."""
