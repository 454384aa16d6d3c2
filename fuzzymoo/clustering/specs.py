"""From a user's `name:parameter=value,...` to a method or an optimizer."""

import ast
import dataclasses
import difflib
import functools
import inspect
import pkgutil
import re
import sys
from collections.abc import Collection, Mapping
from typing import Any

import numpy as np
from pymoo.core.algorithm import Algorithm

from fuzzymoo.clustering.registry import (
    OPTIMIZERS,
    Entry,
)
from fuzzymoo.optimizers.chain import Chain
from fuzzymoo.optimizers.memetic import with_steps

_signature = functools.lru_cache(inspect.signature)


def make_optimizer(spec: str | Algorithm) -> Algorithm:
    """The Algorithm for "lion", "ga:pop_size=50+alternating" or "my_module:MyAlgorithm"."""
    if isinstance(spec, str):
        stages = [_one_optimizer(stage) for stage in _stages(spec)]
        spec = Chain(*stages) if len(stages) > 1 else stages[0]
    if not isinstance(spec, Algorithm):
        raise ValueError(f"optimizer must be a name or a pymoo Algorithm, not {spec!r}")
    return spec


def _stages(spec: str) -> list[str]:
    return re.split(r"\+(?!\d)", spec)


def _one_optimizer(spec: str) -> Algorithm:
    name, parameters = parse_spec(spec)
    if name == "auto":
        raise ValueError(f"{spec}: to set parameters or to chain, name the optimizer, such as swap")
    entry = look_up("optimizer", name, OPTIMIZERS)
    parameters = {**entry.settings, **parameters}
    steps = parameters.pop("steps", 0) if name in OPTIMIZERS else 0
    algorithm = build(name, entry.target, parameters)
    return with_steps(algorithm, steps) if steps else algorithm


def parse_spec(spec: str) -> tuple[str, dict[str, Any]]:
    """The name, and the parameters after its colon. `module:Class` counts as a name."""
    name, *rest = re.split(r":(?=\s*[\w-]+\s*=)", spec, maxsplit=1)
    pairs = re.split(r"[,:](?=\s*[\w-]+\s*=)", rest[0]) if rest else []
    parameters = {
        key.strip().replace("-", "_"): _literal(value.strip())
        for key, value in (pair.split("=", 1) for pair in pairs)
    }
    return name.strip() if ":" in name else plain_name(name), parameters


def with_parameter(spec: Any, name: str, value: Any) -> Any:
    """A name or a method, with one parameter changed. In a chain, it is the first stage's."""
    if dataclasses.is_dataclass(spec) and not isinstance(spec, type):
        return dataclasses.replace(spec, **{name: value})
    if not isinstance(spec, str):
        raise ValueError(f"to set {name}, give the optimizer by name: {spec!r} is already built")
    first, *later = _stages(spec)
    base, parameters = parse_spec(first)
    parameters[name] = value.item() if isinstance(value, np.generic) else value
    first = f"{base}:" + ",".join(f"{key}={each!r}" for key, each in parameters.items())
    return "+".join([first, *later])


def plain_name(name: str) -> str:
    return name.strip().lower().replace("_", "-")


def _literal(text: str) -> Any:
    if text.lower() in ("true", "false", "none"):
        text = text.capitalize()
    try:
        return ast.literal_eval(text)
    except (ValueError, SyntaxError):
        return text


def unknown_name(kind: str, name: Any, names: Collection[str]) -> ValueError:
    close = difflib.get_close_matches(str(name), names, n=1)
    hint = f"did you mean {close[0]}? " if close else ""
    return ValueError(f"unknown {kind} {name!r}: {hint}choose from {', '.join(names)}")


def look_up(kind: str, name: str, table: Mapping[str, Entry]) -> Entry:
    if name in table:
        return table[name]
    if (known := plain_name(name.partition(":")[0])) in table:
        raise ValueError(f"write the parameters of a {kind} as {known}:name=value, not {name}")
    if ":" in name:
        return Entry(name, "a user's own")
    raise unknown_name(kind, name, [*table, "or give your own as module:Class"])


def build(name: str, target: str, parameters: dict[str, Any]) -> Any:
    """Call `module:callable`, turning what can go wrong into a ValueError about `name`."""
    if not target.startswith("fuzzymoo.") and "" not in sys.path:
        sys.path.append("")  # A command's path lacks the current folder, where a user's module is.
    try:
        factory = pkgutil.resolve_name(target)
    except (ImportError, AttributeError) as error:
        raise ValueError(f"can't load {name}: {error}") from error
    if not callable(factory) or isinstance(factory, Algorithm):
        return factory
    accepted = _signature(factory).parameters
    if not any(parameter.kind is parameter.VAR_KEYWORD for parameter in accepted.values()):
        for key in parameters.keys() - accepted.keys():
            raise unknown_name(f"parameter of {name}", key, accepted)
    try:
        return factory(**parameters)
    except TypeError as error:
        raise ValueError(f"{name}: {error}") from error
