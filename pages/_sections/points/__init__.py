"""Parts of the screens of a points table."""
