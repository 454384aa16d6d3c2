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
    """Segment a clean and a noisy photograph, choosing the number of clusters. No download."""
    with console.showing_progress():
        from skimage import data

        from fuzzymoo.imaging import add_noise, segment

        photographs = {
            "coffee": data.coffee(),
            "noisy-camera": add_noise(data.camera(), "mixed", random_state=seed),
        }
        for name, photograph in photographs.items():
            result, picture = segment(photograph, random_state=seed), output / f"{name}.summary.png"
            result.plot(picture)
            print(f"{name}: {result.n_clusters} clusters. See {picture}", flush=True)
    console.note("Now try your own: fuzzymoo segment photo.jpg, or fuzzymoo cluster table.csv")
