"""`fuzzymoo demo`."""

from pathlib import Path
from typing import Annotated

import typer

from fuzzymoo.cli import console, options


def demo(
    output: Annotated[
        Path, typer.Option("--output", "-o", help="The folder for the pictures.")
    ] = Path("fuzzymoo-demo"),
    seed: options.Seed = 0,
) -> None:
    """Segment a photograph that comes with scikit-image, choosing the number of clusters."""
    with console.showing_progress():
        from skimage import data

        from fuzzymoo.imaging.segmentation import segment

        result = segment(data.coffee(), random_state=seed)
        result.plot(output / "coffee.summary.png")
    console.out.print(f"{result.n_clusters} clusters")
