"""Pairing an objective with an optimizer: estimators, methods, the count and scores."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
