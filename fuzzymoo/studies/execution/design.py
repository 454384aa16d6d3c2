"""What a study needs to know besides its runs. All of it is plain data, which a store keeps."""

import inspect
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import partial
from typing import Literal, Self, TypeAlias

from fuzzymoo.clustering.specs import parse_spec, split_stages

Setting: TypeAlias = bool | int | float | str | None
Role: TypeAlias = Literal["optimizer", "method"]

_UNSAID = {
    *("verbose", "save_history", "return_least_infeasible", "advance_after_initial_infill"),
    *("elementwise", "requires_kwargs", "strict", "n_ieq_constr", "n_eq_constr"),
}


@dataclass(frozen=True)
class ProblemFacts:
    """One problem, or one input under one noise. `Case` explains the fields that it shares."""

    measure: str
    """The name in `SCORES` of what a run's `best` is."""
    budget: int = 0
    """0 where methods are compared, which have none."""
    n_var: int = 0
    descends: bool = True
    target: float | None = None
    tolerance: float = 0.0
    reference: list[list[float]] | None = None
    scaled: bool = False
    description: str = ""
    settings: str = ""
    columns: dict[str, str] = field(default_factory=dict)
    """Further columns for its runs, such as the input and the noise."""
    title: str = ""
    """What to call the measure, if its usual title would mislead."""


@dataclass(frozen=True)
class EntrantFacts:
    """One of the optimizers or methods that are compared."""

    family: str
    """Entrants of one family that differ in their parameters are a sweep."""
    given: dict[str, Setting] = field(default_factory=dict)
    """The parameters that the user chose, as far as can be told."""
    defaults: dict[str, Setting] = field(default_factory=dict)
    settings: str = ""

    @classmethod
    def of(cls, spec: object, built: object = None, settings: str = "") -> Self:
        """From what the user gave, and what was built from that."""
        defaults = {} if built is None else plain_settings(built)
        if isinstance(spec, str):
            stages = [parse_spec(stage) for stage in split_stages(spec)]
            given = {key: _plain(value) for _, chosen in stages for key, value in chosen.items()}
            return cls("+".join(name for name, _ in stages), given, defaults, settings)
        if isinstance(spec, partial):
            given = {key: _plain(value) for key, value in spec.keywords.items()}
            return cls(label_of(spec), given, defaults, settings)
        if inspect.isroutine(spec):
            return cls(label_of(spec), settings=settings)
        accepted = inspect.signature(type(spec)).parameters
        given = {key: value for key, value in plain_settings(spec).items() if key in accepted}
        return cls(label_of(spec), given, defaults, settings)


@dataclass(frozen=True)
class Design:
    """Who was compared, on what, and with which software."""

    role: Role
    problems: dict[str, ProblemFacts]
    entrants: dict[str, EntrantFacts]
    software: dict[str, str]

    @classmethod
    def from_record(cls, record: Mapping) -> Self:
        """The inverse of `dataclasses.asdict`."""
        problems = {name: ProblemFacts(**each) for name, each in record["problems"].items()}
        entrants = {name: EntrantFacts(**each) for name, each in record["entrants"].items()}
        return cls(record["role"], problems, entrants, record["software"])


def label_of(spec: object) -> str:
    """The name of an optimizer or a method that the user did not label."""
    if isinstance(spec, str):
        return spec.strip()
    if isinstance(spec, partial):
        return label_of(spec.func)
    is_named = inspect.isroutine(spec) or inspect.isclass(spec)
    return spec.__name__ if is_named else type(spec).__name__  # type: ignore[attr-defined]


def plain_settings(thing: object) -> dict[str, Setting]:
    """Those of an object's public attributes that are numbers or text."""
    return {
        name: value
        for name, value in getattr(thing, "__dict__", {}).items()
        if isinstance(value, int | float | str)
        and not name.startswith(("_", "is_"))
        and name not in _UNSAID
    }


def described(thing: object, name: str = "", more: Mapping[str, Setting] | None = None) -> str:
    """An object's class, or this name, and its plain settings, for the report."""
    settings = {**plain_settings(thing), **(more or {})}
    shown = (f"{key}={value!r:.60}" for key, value in settings.items())
    return f"{name or label_of(thing)}({', '.join(shown)})"


def _plain(value: object) -> Setting:
    return value if isinstance(value, int | float | str | None) else str(value)
