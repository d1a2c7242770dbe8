"""What tests in several folders, and the benchmarks, drive the product with."""
