"""Parts of one screen, in a directory named after it."""
