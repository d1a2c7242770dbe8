"""Parts of the Documents screen."""
