"""Three of SciPy's optimizers, as search functions. Further keywords are SciPy's own."""

import numpy as np
from scipy import optimize

from fuzzymoo.optimizers.adapters.function import Objective


def powell(
    f: Objective,
    bounds: np.ndarray,
    budget: int,
    seed: int,
    x0: np.ndarray,
    xtol: float = 1e-6,
    ftol: float = 1e-10,
) -> None:
    """Powell's conjugate directions, until they converge.

    SciPy's tolerances of 1e-4 are tightened, or they would decide a comparison of final values.
    """
    options = {"maxfev": budget, "xtol": xtol, "ftol": ftol}
    optimize.minimize(f, x0, method="Powell", bounds=bounds, options=options)


def dual_annealing(
    f: Objective,
    bounds: np.ndarray,
    budget: int,
    seed: int,
    x0: np.ndarray | None = None,
    initial_temp: float = 5230.0,
    restart_temp_ratio: float = 2e-5,
    visit: float = 2.62,
    accept: float = -5.0,
    no_local_search: bool = False,
) -> None:
    """Generalised simulated annealing with local searches, at SciPy's defaults."""
    f, bounds = _widened(f, bounds)
    optimize.dual_annealing(
        f,
        bounds,
        maxiter=budget,
        initial_temp=initial_temp,
        restart_temp_ratio=restart_temp_ratio,
        visit=visit,
        accept=accept,
        maxfun=budget,
        seed=seed,
        no_local_search=no_local_search,
        x0=x0,
    )


def direct(
    f: Objective,
    bounds: np.ndarray,
    budget: int,
    seed: int,
    eps: float = 1e-4,
    locally_biased: bool = True,
) -> None:
    """DIRECT, which divides the box from its centre outwards. It draws no random numbers."""
    f, bounds = _widened(f, bounds)
    optimize.direct(
        f,
        optimize.Bounds(*bounds.T),
        eps=eps,
        maxfun=budget,
        maxiter=budget,
        locally_biased=locally_biased,
        vol_tol=0,  # SciPy's would end the run almost at once on many variables.
    )


def _widened(f: Objective, bounds: np.ndarray) -> tuple[Objective, np.ndarray]:
    """SciPy refuses equal bounds. Such a variable gets a range in which nothing changes."""
    low, high = bounds.T
    wider = np.column_stack([low, np.where(high > low, high, low + 1)])
    return lambda x: f(np.minimum(x, high)), wider
