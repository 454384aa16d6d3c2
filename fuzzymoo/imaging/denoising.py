"""The filters that users call on their own images."""

from fuzzymoo.filters.nl_means import iterative_nl_means, nl_means

__all__ = ["iterative_nl_means", "nl_means"]
