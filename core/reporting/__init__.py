"""Charts, workbooks and printable pages."""
