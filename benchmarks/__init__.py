"""Suite definitions and benchmarks."""
