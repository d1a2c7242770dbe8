"""Altair charts. Each takes results and gives a chart of long-form data under our own fields."""
