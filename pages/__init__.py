"""One thin module for each screen."""
