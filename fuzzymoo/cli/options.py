"""The options that several commands share. Nothing heavy is imported, so `--help` is quick."""

from typing import Annotated, Any

import typer

from fuzzymoo.clustering.registry import METHODS
from fuzzymoo.common.optimizer_registry import OPTIMIZERS


def _count(text: str) -> Any:
    if text.strip().lower() == "auto":
        return "auto"
    if not text.strip().isdecimal() or int(text) < 1:
        raise typer.BadParameter(f"give a whole number of at least 1, or auto, not {text!r}")
    return int(text)


def _method_option(unsuited: str, example: str) -> Any:
    names = ", ".join(name for name, entry in METHODS.items() if entry.data != unsuited)
    return typer.Option(help=f"auto, or one of {names}. Parameters follow a colon: {example}.")


Clusters = Annotated[
    Any,
    typer.Option("--clusters", "-c", parser=_count, metavar="N|auto", help="How many clusters."),
]
ImageMethod = Annotated[str, _method_option("tables", "skifcm:window=3")]
TableMethod = Annotated[str, _method_option("images", "fcm:m=1.5")]
Optimizer = Annotated[
    str,
    typer.Option(
        help=f"auto, or one of {', '.join(OPTIMIZERS)}. Parameters follow a colon, and a plus "
        "chains optimizers: ga:pop_size=50+alternating."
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
