"""What leaves Tierwise as a file: workbooks and printable pages."""
