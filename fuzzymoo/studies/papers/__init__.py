"""The experiments of the three papers behind fuzzymoo, and the claims that they test."""
