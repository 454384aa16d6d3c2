"""What every kernel stands on: compilation, SIMD lanes and the thread pool."""
