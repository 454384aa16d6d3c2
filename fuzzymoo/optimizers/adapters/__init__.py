"""Plain functions and other libraries' optimizers, as pymoo Algorithms that run safely."""
