"""`fuzzymoo demo`."""

from pathlib import Path
from typing import Annotated

import typer

from fuzzymoo.cli import console, options

_SUMMARIES = {name: f"{name}.summary.png" for name in ("coffee", "noisy-camera")}
_METHODS = "methods.png"


def demo(
    output: Annotated[
        Path, typer.Option("--output", "-o", help="The folder for the pictures.")
    ] = Path("fuzzymoo-demo"),
    seed: options.Seed = 0,
    force: options.Force = False,
) -> None:
    """Segment photographs, textures and cloth, choosing the number of clusters. No download."""
    with console.showing_progress():
        from skimage import data

        from fuzzymoo.common.ownership import Ownership
        from fuzzymoo.imaging import add_noise, segment
        from fuzzymoo.imaging.showcase import draw_showcase, showcase

        ownership = Ownership(force=force, looks_ours=_is_summary)
        ownership.check(output / name for name in (*_SUMMARIES.values(), _METHODS))
        photographs = data.coffee(), add_noise(data.camera(), "mixed", random_state=seed)
        for (name, file), photograph in zip(_SUMMARIES.items(), photographs, strict=True):
            result = segment(photograph, random_state=seed)
            with ownership.writing(output) as folder:
                result.plot(folder / file)
            print(f"{name}: {result.n_clusters} clusters. See {output / file}", flush=True)

        exhibits = showcase(seed)
        with ownership.writing(output) as folder:
            draw_showcase(exhibits, folder / _METHODS)
        found = "; ".join(f"{each.method}: {each.caption}" for each in exhibits)
        print(f"{found}. See {output / _METHODS}")
    console.note("Now try your own: fuzzymoo segment photo.jpg, or fuzzymoo cluster table.csv")


def _is_summary(path: Path) -> bool:
    """The first release's demo left no record of its two pictures."""
    return path.name in _SUMMARIES.values() and b"Matplotlib" in path.read_bytes()[:200]
