"""Parameter sweeps: entrants of one family that differ only in their parameters."""

import itertools
import re
from collections.abc import Mapping
from typing import NamedTuple

from fuzzymoo.studies.execution.design import EntrantFacts, Setting

_VALUE = r"(?:k-?means\+\+|e\+(?=\d)|[^,:+|=])+"  # Any other plus starts a chain's next stage.
_ALTERNATIVES = re.compile(rf"(?<==)({_VALUE}(?:\|{_VALUE})+)")
_MOST_SETTINGS = 10_000


class Sweep(NamedTuple):
    """A family, the parameters that vary in it, and each member's values of those."""

    family: str
    parameters: list[str]
    members: dict[str, tuple[Setting, ...]]


def expand(spec: str) -> list[str]:
    """Every combination of a name's alternatives.

    Examples
    --------
    >>> expand("ga:pop_size=20|50,sort=True")
    ['ga:pop_size=20,sort=True', 'ga:pop_size=50,sort=True']
    """
    parts = _ALTERNATIVES.split(spec)
    choices = [part.split("|") if k % 2 else [part] for k, part in enumerate(parts)]
    combinations = list(itertools.islice(itertools.product(*choices), _MOST_SETTINGS + 1))
    if len(combinations) > _MOST_SETTINGS:
        raise ValueError(f"{spec} has more than {_MOST_SETTINGS:,} combinations")
    return ["".join(each) for each in combinations]


def find_sweeps(entrants: Mapping[str, EntrantFacts]) -> list[Sweep]:
    """The families whose members can all be told apart by their parameters."""
    families: dict[str, dict[str, EntrantFacts]] = {}
    for name, facts in entrants.items():
        families.setdefault(facts.family, {})[name] = facts
    sweeps = (_sweep(family, members) for family, members in families.items())
    return [each for each in sweeps if 1 < len(each.members) == len(set(each.members.values()))]


def _sweep(family: str, members: Mapping[str, EntrantFacts]) -> Sweep:
    settings = [facts.defaults | facts.given for facts in members.values()]
    named = dict.fromkeys(key for facts in members.values() for key in facts.given)
    columns: dict[str, list[Setting]] = {}
    for key in named:
        column = [each.get(key, "default") for each in settings]
        # A parameter that only copies another, as GA's n_offsprings does pop_size, is no axis.
        if len(set(column)) > 1 and column not in columns.values():
            columns[key] = column
    rows = {name: tuple(each[k] for each in columns.values()) for k, name in enumerate(members)}
    return Sweep(family, list(columns), rows)
