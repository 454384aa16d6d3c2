"""How well `texture` splits scenes of scikit-image's textures and of drawn ones.

    python benchmarks/texture_scenes.py [SEED]

Seeds 0 to 9 were used in tuning. Each scene has its own size, scales, angles, light and type.
"""

import argparse
from collections.abc import Iterator

import numpy as np
from scipy import ndimage
from skimage import data

import fuzzymoo as fm
from fuzzymoo.clustering import matched_accuracy

PHOTOGRAPHED = ("brick", "grass", "gravel")
DRAWN = ("stripes", "checks", "dots", "felt", "streaks")
LAYOUTS = ("one texture", "a disc", "three discs", "two halves", "3 to 6 cells")
SCENES_OF_EACH = 15


def material(name: str, shape: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """A texture with a mean near 125."""
    angle = rng.choice([0, rng.uniform(0, np.pi)])
    y, x = np.indices(shape) - shape[:, None, None] / 2
    across = x * np.cos(angle) + y * np.sin(angle)
    along = y * np.cos(angle) - x * np.sin(angle)
    if name in PHOTOGRAPHED:
        places = np.array([along, across]) * rng.choice([1, rng.uniform(0.75, 1.3)])
        places += rng.integers(200, 312, (2, 1, 1))
        return ndimage.map_coordinates(getattr(data, name)(), places, float, 2, "mirror")
    pitch = 2 * np.pi / rng.uniform(4, 16)
    waves = np.sin(pitch * across), np.sin(pitch * along)
    if name in ("felt", "streaks"):
        blur = 0.7 if name == "felt" else rng.permutation([0.8, 4])
        drawn = ndimage.gaussian_filter(rng.normal(size=shape), blur)
    else:
        patterns = {"stripes": waves[0], "checks": waves[0] * waves[1], "dots": sum(waves) - 1}
        drawn = np.tanh(2 * patterns[name])
    return rng.normal(125 + rng.uniform(15, 35) * (drawn - drawn.mean()) / drawn.std(), 4)


def layout(name: str, shape: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    places = np.moveaxis(np.indices(shape), 0, -1)
    if name == "one texture":
        return np.zeros(shape, int)
    if name == "a disc":
        offsets = places - shape * rng.uniform(0.3, 0.7, 2)
        return (np.linalg.norm(offsets, axis=-1) < rng.uniform(35, 70)).astype(int)
    if name == "three discs":
        middles = shape * np.array([(0.25, 0.25), (0.3, 0.75), (0.75, 0.5)])
        discs = np.linalg.norm(places[..., None, :] - middles, axis=-1) < rng.uniform(40, 65, 3)
        return discs @ (1, 2, 3)
    count = 2 if name == "two halves" else rng.integers(3, 7)
    turns = rng.uniform(0, 7) + 2 * np.pi * (np.arange(count) + rng.uniform(0, 0.3, count)) / count
    seeds = shape * (0.5 + 0.3 * np.column_stack([np.sin(turns), np.cos(turns)]))
    places = places + 8 * np.sin(places[..., ::-1] / 25)
    return np.square(places[..., None, :] - seeds).sum(axis=-1).argmin(axis=-1)


def scenes(name: str, rng: np.random.Generator) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """Half of them have light that falls, by up to 60%, towards one side or the corners."""
    for _ in range(SCENES_OF_EACH):
        shape = rng.integers(300 if name in ("three discs", "3 to 6 cells") else 200, 513, 2)
        truth = layout(name, shape, rng)
        odds = np.r_[[3] * len(PHOTOGRAPHED), [1] * len(DRAWN)]
        names = rng.choice(PHOTOGRAPHED + DRAWN, truth.max() + 1, False, odds / odds.sum())
        image = np.choose(truth, [material(each, shape, rng) for each in names])
        y, x = np.indices(shape) / shape[:, None, None]
        falls = (x, y, (x + y) / 2, 2 * (x - 0.5) ** 2 + 2 * (y - 0.5) ** 2)
        image *= 1 - rng.choice([0, rng.uniform(0.3, 0.6)]) * falls[rng.integers(4)]
        image = image.clip(0, 255)
        yield (
            image.astype(np.uint8) if rng.random() < 0.7 else (16 * image).astype(np.uint16),
            truth,
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("seed", type=int, nargs="?", default=10)
    rng = np.random.default_rng(parser.parse_args().seed)
    for name in LAYOUTS:
        accuracies = []
        right = 0
        for image, truth in scenes(name, rng):
            result = fm.segment(image, method="texture")
            accuracies.append(matched_accuracy(truth, result.labels))
            right += result.n_clusters == truth.max() + 1
        print(f"{name}, {SCENES_OF_EACH} scenes: {np.mean(accuracies):.1%}, count right on {right}")


if __name__ == "__main__":
    main()
