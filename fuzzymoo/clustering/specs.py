"""From a user's `name:parameter=value,...` to a method or an optimizer."""

import ast
import dataclasses
import difflib
import inspect
import pkgutil
import re
import sys
from collections.abc import Callable, Collection, Mapping
from typing import Any, TypeAlias

import numpy as np
from pymoo.core.algorithm import Algorithm
from pymoo.termination.max_gen import MaximumGenerationTermination

from fuzzymoo.clustering.registry import Entry
from fuzzymoo.common.checks import whole_number
from fuzzymoo.common.optimizer_registry import OPTIMIZERS, SWAP
from fuzzymoo.optimizers.adapters import adapting, stock
from fuzzymoo.optimizers.adapters.function import Search
from fuzzymoo.optimizers.adapters.libraries import MealpyOptimizer
from fuzzymoo.optimizers.base import Optimizer, named_parameters
from fuzzymoo.optimizers.chain import Chain
from fuzzymoo.optimizers.settings import with_settings, with_steps

OptimizerLike: TypeAlias = str | Algorithm | Search | MealpyOptimizer
"""A name, a pymoo Algorithm, a plain search function, or an optimizer of mealpy or nevergrad."""

_COMMON_SETTINGS = ("start", "sort", "steps")
_SUPPLIED = {"f", "bounds", "budget", "x0"}  # To a search function, by the run.


def make_optimizer(spec: OptimizerLike) -> Algorithm:
    """The pymoo Algorithm for anything that `optimizer=` accepts.

    Parameters
    ----------
    spec : str, pymoo Algorithm, search function, or optimizer of mealpy or nevergrad
        A name or `module:name`, with any settings after a colon. A plus chains several.

    Returns
    -------
    Algorithm

    Examples
    --------
    >>> chain = make_optimizer("ga:pop_size=50,start=k-means++,sort=True+alternating")
    >>> [type(stage).__name__ for stage in chain.stages]
    ['GA', 'Alternating']
    """
    if not isinstance(spec, str):
        return adapting.as_algorithm(spec)
    stages = [_one_optimizer(stage) for stage in split_stages(spec)]
    return Chain(*stages) if len(stages) > 1 else stages[0]


def optimizer_label(spec: OptimizerLike) -> str:
    """What a table calls an optimizer that was given no label."""
    return spec.strip() if isinstance(spec, str) else adapting.algorithm_name(make_optimizer(spec))


def split_stages(spec: str) -> list[str]:
    """Split at each plus that is not part of a number or of "k-means++"."""
    return re.split(r"(?i)(?<!means)(?<!means\+)\+(?!\d)", spec)


def _one_optimizer(spec: str) -> Algorithm:
    name, settings = parse_spec(spec)
    if name == "auto":
        raise ValueError(
            f"{spec}: to set parameters or to chain, name the optimizer, such as {SWAP}"
        )
    if name in OPTIMIZERS:
        factory = _load(name, OPTIMIZERS[name].target)
        settings = {**OPTIMIZERS[name].settings, **settings}
        stock.check_stock_settings(settings)
    else:
        factory = _load(name, _own_target("optimizer", name, OPTIMIZERS))
    if "seed" in settings:
        raise ValueError(f"{name} gets its seed from the run: set random_state, seeds or --seed")
    shared = set(_COMMON_SETTINGS)
    if name in OPTIMIZERS and OPTIMIZERS[name].kind == "pareto":
        shared.add("n_gen")
    elif name in OPTIMIZERS and "n_gen" in settings:
        raise ValueError(f"{name} has no parameter 'n_gen': set max_iter, or a study's budget")
    if settings:  # Reading signatures takes as long as a small fit's iterations.
        shared -= set(_own_parameters(factory))
    common = {key: settings.pop(key) for key in shared & settings.keys()}
    return _with_common(_built_optimizer(name, factory, settings), **common)


def _own_parameters(factory: object) -> list[str]:
    if isinstance(factory, type):
        return named_parameters(kind for kind in factory.__mro__ if kind is not Optimizer)
    return list(inspect.signature(factory).parameters) if callable(factory) else []


def _built_optimizer(name: str, factory: object, settings: dict[str, object]) -> Algorithm:
    if not callable(factory) or adapting.is_ready(factory):
        if settings:
            raise ValueError(f"{name} is already built, so {', '.join(settings)} can't be set")
        return adapting.as_algorithm(factory)
    supplied = settings.keys() & _SUPPLIED
    if supplied and adapting.is_search(factory):
        raise _unknown_setting(name, min(supplied), factory)
    settings = stock.with_directions(factory, settings)
    for key in settings:
        if key in inspect.signature(factory).parameters:
            continue
        is_open = _takes_any_keyword(factory) and not adapting.is_mealpy_class(factory)
        if not is_open or stock.is_ignored(factory, settings, key):
            raise _unknown_setting(name, key, factory)
    try:
        built = adapting.with_keywords(factory, settings)
    except Exception as error:  # pymoo refuses a setting with a bare Exception or an assertion.
        raise ValueError(f"{name}: {error}") from error
    return adapting.as_algorithm(built)


def _unknown_setting(name: str, key: str, factory: object) -> ValueError:
    not_typed = {key, *_SUPPLIED, *named_parameters([Algorithm])}
    known = [each for each in _own_parameters(factory) if each not in not_typed]
    return unknown_name(f"parameter of {name}", key, dict.fromkeys([*known, *_COMMON_SETTINGS]))


def _with_common(
    algorithm: Algorithm,
    start: Any = None,
    sort: Any = None,
    steps: Any = 0,
    n_gen: Any = None,
) -> Algorithm:
    """Apply the settings that every optimizer takes. They are checked here, as typed."""
    if start is not None or sort is not None:
        algorithm = with_settings(algorithm, start, sort)
    if whole_number("steps", steps, 0):
        algorithm = with_steps(algorithm, steps)
    if n_gen is not None:
        algorithm.termination = MaximumGenerationTermination(whole_number("n_gen", n_gen, 1))
    return algorithm


def parse_spec(spec: str) -> tuple[str, dict[str, Any]]:
    """The name, and the parameters after its colon. `module:Class` counts as a name."""
    name, *rest = re.split(r":(?=\s*[\w-]+\s*=)", spec, maxsplit=1)
    pairs = re.split(r"[,:](?=\s*[\w-]+\s*=)", rest[0]) if rest else []
    parameters = {
        key.strip().replace("-", "_"): _literal(value.strip())
        for key, value in (pair.split("=", 1) for pair in pairs)
    }
    return name.strip() if ":" in name else plain_name(name), parameters


def with_parameter(spec: object, name: str, value: object) -> object:
    """A name or a method, with one parameter changed. In a chain, it is the first stage's."""
    if dataclasses.is_dataclass(spec) and not isinstance(spec, type):
        return dataclasses.replace(spec, **{name: value})
    if not isinstance(spec, str):
        raise ValueError(f"to set {name}, give the optimizer by name: {spec!r} is already built")
    first, *later = split_stages(spec)
    base, parameters = parse_spec(first)
    parameters[name] = value.tolist() if isinstance(value, np.generic | np.ndarray) else value
    first = f"{base}:" + ",".join(f"{key}={each!r}" for key, each in parameters.items())
    return "+".join([first, *later])


def plain_name(name: str) -> str:
    """A name as the registry spells it."""
    return name.strip().lower().replace("_", "-")


def _literal(text: str) -> object:
    if text.lower() in ("true", "false", "none"):
        text = text.capitalize()
    try:
        return ast.literal_eval(text)
    except (ValueError, SyntaxError):
        return text


def unknown_name(kind: str, name: object, names: Collection[str]) -> ValueError:
    """The error for a name that is not among `names`, with the nearest as a hint."""
    close = difflib.get_close_matches(str(name), names, n=1)
    hint = f"did you mean {close[0]}? " if close else ""
    return ValueError(f"unknown {kind} {name!r}: {hint}choose from {', '.join(names)}")


def look_up(kind: str, name: str, table: Mapping[str, Entry]) -> Entry:
    """The table's row for a name, or a row for a user's `module:Class`."""
    return table[name] if name in table else Entry(_own_target(kind, name, table), "a user's own")


def _own_target(kind: str, name: str, names: Collection[str]) -> str:
    if (known := plain_name(name.partition(":")[0])) in names:
        raise ValueError(f"write the parameters of a {kind} as {known}:name=value, not {name}")
    if ":" not in name:
        raise unknown_name(kind, name, [*names, "or give your own as module:Class"])
    return name


def build(name: str, target: str, parameters: Mapping[str, object]) -> Any:
    """Call `module:callable`, turning what can go wrong into a ValueError about `name`."""
    factory = _load(name, target)
    if not callable(factory):
        return factory
    accepted = inspect.signature(factory).parameters
    unknown = parameters.keys() - accepted.keys()
    if unknown and not _takes_any_keyword(factory):
        raise unknown_name(f"parameter of {name}", min(unknown), accepted)
    try:
        return factory(**parameters)
    except TypeError as error:
        raise ValueError(f"{name}: {error}") from error


def _load(name: str, target: str) -> object:
    if not target.startswith(("fuzzymoo.", "pymoo.")) and "" not in sys.path:
        sys.path.append("")  # A command's path lacks the current folder, where a user's module is.
    try:
        return pkgutil.resolve_name(target)
    except (ImportError, AttributeError) as error:
        raise ValueError(f"can't load {name}: {error}") from error


def _takes_any_keyword(factory: Callable[..., object]) -> bool:
    return any(
        each.kind is each.VAR_KEYWORD for each in inspect.signature(factory).parameters.values()
    )
