"""Benchmarks of Tierwise against other tools: `python -m benchmarks`."""
