"""Recognising each kind of optimizer, and making a pymoo Algorithm of it."""

import functools
import inspect
from collections.abc import Callable, Mapping
from types import UnionType

from pymoo.core.algorithm import Algorithm

from fuzzymoo.optimizers.adapters.function import FunctionSearch, bound_call, function_name
from fuzzymoo.optimizers.adapters.libraries import (
    MealpyOptimizer,
    MealpySearch,
    NevergradFamilyMember,
    NevergradOptimizer,
    NevergradSearch,
)


def as_algorithm(thing: object) -> Algorithm:
    """The Algorithm for an optimizer of any kind that is built, or needs no arguments to be."""
    if isinstance(thing, Algorithm):
        return thing
    if is_nevergrad_class(thing) or _is_instance(thing, NevergradFamilyMember):
        return FunctionSearch(NevergradSearch(thing))  # type: ignore[arg-type]
    if is_mealpy_class(thing):
        return as_algorithm(thing())  # type: ignore[operator]
    if isinstance(thing, type):
        raise ValueError(f"optimizer must be an instance, not a class: write {thing.__name__}()")
    if isinstance(thing, MealpyOptimizer):
        return FunctionSearch(MealpySearch(thing))
    if isinstance(thing, NevergradOptimizer):
        raise ValueError(
            "this nevergrad optimizer already has its variables and budget: pass it uncalled, "
            "such as nevergrad.optimizers.TwoPointsDE"
        )
    if callable(thing) and is_search(thing):
        return FunctionSearch(thing)
    raise ValueError(
        "optimizer must be a name, a pymoo Algorithm, a function search(f, bounds, budget, seed), "
        f"or an optimizer of mealpy or nevergrad, not {thing!r:.80}"
    )


def with_keywords(thing: Callable[..., object], settings: Mapping[str, object]) -> object:
    """What a class, a factory or a search function becomes when it is given these settings."""
    if is_nevergrad_class(thing):
        return NevergradSearch(thing, **settings)  # type: ignore[arg-type]
    if is_search(thing) and not _binds(thing, **settings):
        return functools.partial(thing, **settings) if settings else thing
    if inspect.isfunction(thing) and not _binds(thing, **settings):
        raise ValueError(
            "a function must be search(f, bounds, budget, seed), or else return an optimizer when "
            f"it is given its settings, but this is {thing.__name__}{inspect.signature(thing)}"
        )
    return thing(**settings)


def is_search(thing: Callable[..., object]) -> bool:
    """Whether it can be called as `search(f, bounds, budget, seed)`, with or without `x0`."""
    if isinstance(thing, type):
        return False
    try:
        call = bound_call(thing, None, None, None, None)
        inspect.signature(call.func).bind_partial(*call.args, **call.keywords)
    except (TypeError, ValueError):
        return False
    return True


def is_ready(thing: object) -> bool:
    """Whether it is an optimizer whose settings can no longer be given."""
    return not callable(thing) or _is_instance(thing, Algorithm | NevergradFamilyMember)


def is_mealpy_class(thing: object) -> bool:
    """Whether it is one of mealpy's, which keep any keyword as an attribute that nothing reads."""
    return isinstance(thing, type) and issubclass(thing, MealpyOptimizer)


def is_nevergrad_class(thing: object) -> bool:
    """Whether it is one of nevergrad's, which can't be built before the problem is known."""
    return isinstance(thing, type) and issubclass(thing, NevergradOptimizer)


def algorithm_name(algorithm: Algorithm) -> str:
    """The name of its class, or of the function or foreign optimizer that it runs."""
    if isinstance(algorithm, FunctionSearch):
        return function_name(algorithm.search)
    return type(algorithm).__name__


def _is_instance(thing: object, kind: type | UnionType) -> bool:
    return not isinstance(thing, type) and isinstance(thing, kind)  # A class has the members too.


def _binds(function: Callable[..., object], **settings: object) -> bool:
    """Whether these keywords alone make a whole call, as they do of a factory."""
    try:
        inspect.signature(function).bind(**settings)
    except TypeError:
        return False
    return True
