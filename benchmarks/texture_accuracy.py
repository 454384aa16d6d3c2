"""How well `texture` splits mosaics of Outex's textures, and how often it counts them right.

    python benchmarks/texture_accuracy.py DATA

DATA/mosaics holds 000.png to 023.png, five textures each, and their one truth.png. All were used in
tuning. Mosaics of 2 to 10 textures, and single textures, are cut from the same images.
"""

import argparse
from pathlib import Path

import numpy as np
from PIL import Image
from scipy import ndimage

import fuzzymoo as fm
from fuzzymoo.clustering import matched_accuracy
from fuzzymoo.imaging import add_noise

Example = tuple[np.ndarray, np.ndarray]

# Which of twelve materials each region of each mosaic shows (model-labelled), so that a new mosaic
# has no material twice.
MATERIALS = (
    "abcde cbfge dghfe bidjk gkdbh dehcj blhki fceil ighbj elidh fdlab celfj "
    "hablk ecalf bcjfi aegdj fgdia iafck dhcgl hgedi ldiab afblk lefij kbigf"
)
TILE = 120


def largest_square(image: np.ndarray, region: np.ndarray) -> np.ndarray:
    room = ndimage.distance_transform_cdt(np.pad(region, 1))[1:-1, 1:-1]
    y, x = np.unravel_index(room.argmax(), room.shape)
    reach = room.max() - 1
    return image[y - reach : y + reach + 1, x - reach : x + reach + 1]


def tiled(swatches: dict[str, list[np.ndarray]], count: int, rng: np.random.Generator) -> Example:
    """A row or two of tiles, one to a material. An odd tile out repeats the first, turned round."""
    chosen = [swatches[name] for name in rng.permutation(sorted(swatches))[:count]]
    tiles = [each[rng.integers(len(each))][:TILE, :TILE] for each in chosen]
    n_rows = 1 if count < 4 else 2
    truth = np.arange(count + count % n_rows).reshape(n_rows, -1) % count
    tiles = np.array([*tiles, tiles[0][::-1, ::-1]])[: truth.size]
    image = np.vstack([np.hstack(row) for row in np.split(tiles, n_rows)])
    return image, np.kron(truth, np.ones((TILE, TILE), int))


def example_sets(folder: Path, is_last_third: bool) -> dict[str, list[Example]]:
    truth = np.unique(Image.open(folder / "truth.png"), return_inverse=True)[1].reshape(512, 512)
    mosaics, singles, swatches = [], [], {}
    for number, materials in enumerate(MATERIALS.split()):
        if (number % 3 == 2) != is_last_third:
            continue
        image = np.array(Image.open(folder / f"{number:03}.png"))
        mosaics.append((image, truth))
        for region, material in enumerate(materials):
            square = largest_square(image, truth == region)
            swatches.setdefault(material, []).append(square)
            singles.append((square, np.zeros(square.shape, int)))
    rng = np.random.default_rng(0)
    return {
        "five textures": mosaics,
        "five under mixed noise": [
            (add_noise(image, "mixed", random_state=rng), truth) for image, _ in mosaics
        ],
        "2 to 10 textures": [tiled(swatches, c, rng) for c in range(2, 11) for _ in range(4)],
        "one texture": singles,
    }


def report(name: str, examples: list[Example]) -> None:
    accuracies, right = [], 0
    for image, truth in examples:
        result = fm.segment(image, method="texture")
        accuracies.append(matched_accuracy(truth, result.labels))
        right += result.n_clusters == truth.max() + 1
    print(
        f"{name}: {np.mean(accuracies):.1%} of pixels, count right on {right} of {len(examples)}",
        flush=True,
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    folder = parser.parse_args().data / "mosaics"
    two_thirds, last_third = (example_sets(folder, each) for each in (False, True))
    for name in two_thirds:
        report(name, two_thirds[name] + last_third[name])


if __name__ == "__main__":
    main()
