"""Taking a method through its stages: the one way that anything is fitted."""

import warnings

from fuzzymoo.clustering.data import Data
from fuzzymoo.clustering.methods.base import Method
from fuzzymoo.clustering.settings import Settings
from fuzzymoo.clustering.solver import Fit, Solver
from fuzzymoo.common.progress import report


class NotConvergedWarning(UserWarning):
    """An iteration reached its step limit while the centres were still moving."""


def fit(data: Data, method: Method, settings: Settings) -> Fit:
    """Calibrate, prepare, search, and choose the count if it was left open."""
    report("Preparing")
    calibrated = method.calibrate(data)
    chosen = calibrated.choose(Solver(calibrated, calibrated.prepare(data), settings))
    while revised := method.revised(chosen):
        calibrated = revised.calibrate(data)
        chosen = calibrated.choose(Solver(calibrated, calibrated.prepare(data), settings))
    calibrated.review(chosen)
    if not chosen.converged:
        message = "the centres were still moving at the step limit: raise max_iter or tol"
        warnings.warn(message, NotConvergedWarning, stacklevel=2)
    return chosen
