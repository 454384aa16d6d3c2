"""Building a pymoo Algorithm from settings that were typed, so that none is lost or misread."""

import dis
import inspect
import weakref
from collections.abc import Callable, Mapping

import numpy as np

from fuzzymoo.common.checks import number_above, whole_number

_LEAST_SIZES = {"pop_size": 2, "n_offsprings": 1, "n_sample_points": 1, "n_points_per_iteration": 1}
_AMOUNTS = ("F", "CR", "xtol", "ftol", "eps", "initial_temp", "restart_temp_ratio", "visit")
_MATRICES = ("ref_dirs", "ref_points")
_USUAL_DIRECTIONS = 50  # The population of the MIFCA paper.


def check_stock_settings(settings: Mapping[str, object]) -> None:
    """Refuse the values that pymoo and SciPy accept, only to fail in the middle of a run."""
    for name, value in settings.items():
        if name in _LEAST_SIZES and value is not None:
            whole_number(name, value, _LEAST_SIZES[name])
        if name in _AMOUNTS:
            number_above(name, value, 0, inclusive=True)


def with_directions(factory: Callable[..., object], settings: Mapping[str, object]) -> dict:
    """The settings, with `pop_size` even directions for two objectives if it needs `ref_dirs`."""
    completed = {
        name: np.array(value, float) if name in _MATRICES else value
        for name, value in settings.items()
    }
    directions = inspect.signature(factory).parameters.get("ref_dirs")
    if directions is None or directions.default not in (directions.empty, None):
        return completed
    count = completed.pop("pop_size", _USUAL_DIRECTIONS)  # Each direction has one member.
    shares = np.linspace(0, 1, whole_number("pop_size", count, 2))
    return {"ref_dirs": np.column_stack([shares, 1 - shares])} | completed


def is_ignored(factory: Callable[..., object], settings: Mapping[str, object], name: str) -> bool:
    """Whether a constructor or function with `**kwargs` neither keeps this setting nor looks at it.

    No signature can tell: pymoo's constructors pass keywords on, read some, and drop the rest.
    """
    if inspect.isfunction(factory) and not _uses_keywords(inspect.unwrap(factory)):
        return True
    probe = _Probe()
    is_kept = weakref.ref(probe)
    try:
        built = factory(**{**settings, name: probe})
    except Exception:  # It looked, or it fails anyway and will say so when it is built in earnest.
        return False
    del probe
    ignored = is_kept() is None
    del built  # Only now, or whatever it keeps would be gone too.
    return ignored


def _uses_keywords(function: Callable[..., object]) -> bool:
    """Whether its code mentions its `**kwargs`. A search can't be called just to find out."""
    name = inspect.getfullargspec(function).varkw
    operands = (step.argval for step in dis.get_instructions(function))
    return any(name in (each if isinstance(each, tuple) else [each]) for each in operands)


class _Probe:
    """A value that can be stored, but fails on any use."""

    def _fail(self, *others: object) -> bool:
        raise TypeError("the setting was used")

    __bool__ = __eq__ = __hash__ = __str__ = __reduce_ex__ = _fail  # type: ignore[assignment]
