"""Columns' names: telling them apart, splitting them into words, and shortening them."""

import re
from collections.abc import Sequence
from itertools import takewhile


def distinct_names(header: Sequence[str]) -> list[str]:
    """A name for each column: `column_3` where there is none, `x_2` for a second `x`."""
    names: dict[str, None] = {}
    for position, written in enumerate(header, start=1):
        name = " ".join(written.split()) or f"column_{position}"
        while name in names:
            name = f"{name}_{position}"
        names[name] = None
    return list(names)


def name_words(name: str) -> list[str]:
    """`customerID` and `Customer id` both give customer, id."""
    return re.findall(r"[^\W\d_]+|\d+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name).casefold())


def shortened(text: str, most: int) -> str:
    """At most `most` characters of it."""
    return text if len(text) <= most else f"{text[: most - 3]}..."


def short_names(names: Sequence[str], most: int) -> dict[str, str]:
    """Each name, shortened. Those that would then be alike lose their common words instead.

    A form's questions often start alike: How much do you agree? [The staff are kind].
    """
    alike: dict[str, list[str]] = {}
    for name in names:
        alike.setdefault(name[: most // 2] if len(name) > most else name, []).append(name)
    short: dict[str, str] = {}
    for group in alike.values():
        columns = zip(*group, strict=False) if len(group) > 1 else ()
        common = "".join(each[0] for each in takewhile(lambda each: len(set(each)) == 1, columns))
        start = len(re.sub(r"\w+\s?$", "", common))  # The last word may be half of one.
        short |= {name: shortened("..." * bool(start) + name[start:], most) for name in group}
    return short
