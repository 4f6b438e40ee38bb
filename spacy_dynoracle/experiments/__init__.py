"""Training runs, grids of runs, and the benchmark."""
