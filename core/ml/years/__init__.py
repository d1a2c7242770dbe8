"""Price levels, and tests of each year on the years before it."""
