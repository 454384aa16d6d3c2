"""The labels of what a study is given."""

from collections.abc import Callable, Iterable, Mapping
from typing import TypeVar

from fuzzymoo.studies.analysis.sweeps import expand

Item = TypeVar("Item")


def labelled(
    kind: str, given: Mapping[str, Item] | Iterable[Item] | Item, label: Callable[[Item], str]
) -> dict[str, Item]:
    """A dict, a list or one item, under distinct labels: a second GA is `GA (2)`."""
    if isinstance(given, Mapping):
        pairs = [(str(name), item) for name, item in given.items()]
    else:
        items = given if isinstance(given, Iterable) and not isinstance(given, str) else [given]
        pairs = [(label(item), item) for item in items]  # type: ignore[arg-type, misc]
    if not pairs:
        raise ValueError(f"give at least one {kind}")
    return distinct(pairs)


def distinct(pairs: Iterable[tuple[str, Item]]) -> dict[str, Item]:
    """The items under their labels, with a number after any label that is taken."""
    named: dict[str, Item] = {}
    last_number: dict[str, int] = {}
    for name, item in pairs:
        label = name
        while label in named:
            last_number[name] = last_number.get(name, 1) + 1
            label = f"{name} ({last_number[name]})"
        named[label] = item
    return named


def with_sweeps(specs: Mapping[str, Item]) -> dict[str, Item | str]:
    """With each name such as "ga:pop_size=20|50" replaced by all its combinations."""
    pairs: list[tuple[str, Item | str]] = []
    for label, spec in specs.items():
        combinations = expand(spec.strip()) if isinstance(spec, str) else []
        if len(combinations) < 2:
            pairs.append((label, spec))
        elif label == str(spec).strip():
            pairs += [(each, each) for each in combinations]
        else:
            pairs += [(f"{label}:{_settings(each)}", each) for each in combinations]
    return distinct(pairs)


def _settings(spec: str) -> str:
    """What follows the name, which may itself have a colon."""
    before, _, after = spec.partition("=")
    return f"{before.rpartition(':')[2]}={after}"
