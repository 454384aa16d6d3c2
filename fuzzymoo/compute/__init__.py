"""What the rest stands on: compilation, SIMD lanes, threads, progress and checks."""
