"""Finding the table on each sheet, and stacking and joining sheets."""
