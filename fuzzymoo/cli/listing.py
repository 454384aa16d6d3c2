"""The methods and optimizers that a command takes, each with its summary, below its `--help`."""

from collections.abc import Mapping
from typing import Any

from typer.core import TyperCommand

from fuzzymoo.clustering.registry import METHODS
from fuzzymoo.common.optimizer_registry import OPTIMIZERS

_UNSUITED = {"segment": "tables", "cluster": "images"}  # The methods that a command can't use.


class ListingCommand(TyperCommand):
    """A command whose help lists the names that its `--method` and `--optimizer` accept."""

    def format_help(self, ctx: Any, formatter: Any) -> None:  # Typer keeps both types private.
        """Print Typer's help, and then the lists."""
        super().format_help(ctx, formatter)
        options = {option.removesuffix("s") for each in self.params for option in each.opts}
        if "--method" in options:
            unsuited = _UNSUITED.get(self.name or "")
            suited = {name: entry for name, entry in METHODS.items() if entry.data != unsuited}
            _print_panel("Methods", {name: entry.summary for name, entry in suited.items()})
        if "--optimizer" in options:
            for title, is_pareto in ("Optimizers", False), ("Optimizers for two objectives", True):
                summaries = {
                    name: entry.summary
                    for name, entry in OPTIMIZERS.items()
                    if (entry.kind == "pareto") == is_pareto
                }
                _print_panel(title, summaries)


def _print_panel(title: str, summaries: Mapping[str, str]) -> None:
    from rich.console import Console
    from rich.panel import Panel
    from rich.table import Table

    table = Table.grid(padding=(0, 2))
    table.add_column(style="bold cyan", no_wrap=True)
    for name, summary in summaries.items():
        table.add_row(name, summary)
    Console().print(Panel(table, title=title, title_align="left", border_style="dim"))
