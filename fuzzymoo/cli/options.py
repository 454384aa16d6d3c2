"""The options that several commands share. Nothing heavy is imported, so `--help` is quick."""

import re
from collections.abc import Sequence
from typing import Annotated, Any

import typer
from typer.models import OptionInfo

from fuzzymoo.common.optimizer_registry import ALTERNATING, GA

# A comma ends an item, unless a parameter follows it or it lies within brackets.
_BETWEEN_ITEMS = re.compile(r",(?!\s*[\w-]+\s*=)(?![^(\[]*[)\]])")


def listed_items(given: Sequence[str] | None) -> list[str]:
    """The items of an option that may be repeated, or list several between commas."""
    items = (item.strip() for each in given or () for item in _BETWEEN_ITEMS.split(each))
    return [item for item in items if item]


def parse_count(text: str, *words: str) -> int | str:
    """A number of clusters, or one of the `words` that may stand for it."""
    word = text.strip().lower()
    if word in words:
        return word
    if not word.isdecimal() or int(word) < 1:
        others = " or ".join(words) if len(words) > 1 else f"or {words[0]}"
        raise typer.BadParameter(f"give a whole number of at least 1, {others}, not {text!r}")
    return int(word)


def _count(text: str) -> int | str:
    return parse_count(text, "auto")


def _method_option(example: str) -> OptionInfo:
    return typer.Option(
        help=f"auto, a method listed below, or module:Class. Parameters follow a colon: {example}."
    )


Clusters = Annotated[
    Any,  # Typer takes no union here.
    typer.Option("--clusters", "-c", parser=_count, metavar="N|auto", help="How many clusters."),
]
ImageMethod = Annotated[str, _method_option("skifcm:window=3")]
TableMethod = Annotated[str, _method_option("fcm:m=1.5")]
Optimizer = Annotated[
    str,
    typer.Option(
        help="auto, an optimizer listed below, or your own as module:name. Settings follow a "
        f"colon, and a plus chains optimizers: {GA}:pop_size=50,sort=True+{ALTERNATING}."
    ),
]
Index = Annotated[
    str, typer.Option(help="The validity index that chooses the count, such as xie-beni or pbm.")
]
MinClusters = Annotated[int | None, typer.Option(min=1, help="The least count to consider.")]
MaxClusters = Annotated[int | None, typer.Option(min=1, help="The largest count to consider.")]
Seed = Annotated[int, typer.Option(min=0, help="The same seed gives the same result.")]
Json = Annotated[bool, typer.Option("--json", help="Print one JSON object for each input.")]
Force = Annotated[
    bool, typer.Option("--force", help="Replace an output file even if fuzzymoo did not write it.")
]
