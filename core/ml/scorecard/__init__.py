"""Learning a points table and its cut-offs from labeled rows."""
