"""The checked table, its columns and roles, units and text normalization."""
