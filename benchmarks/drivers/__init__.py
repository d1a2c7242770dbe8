"""Drivers of the real command, server and browser, shared by benchmarks and tests."""
