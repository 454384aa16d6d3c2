"""What the rest stands on: compilation, SIMD lanes, threads, progress and parameter checks."""
