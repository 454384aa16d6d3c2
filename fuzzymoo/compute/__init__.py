"""What the rest stands on: compilation, SIMD lanes, threads and worker processes."""
