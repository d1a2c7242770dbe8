"""Tree ensembles on binned columns, with one array representation."""
