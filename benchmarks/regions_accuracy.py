"""`regions` against people's segmentations of Berkeley's photographs, beside Felzenszwalb's method.

    python benchmarks/regions_accuracy.py DATA

DATA/berkeley-train and DATA/berkeley hold NAME.jpg and NAME.mat. Every third photograph of the
first folder, and all of the second, were kept out of tuning.
"""

import argparse
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np
from PIL import Image
from skimage.segmentation import felzenszwalb

import fuzzymoo as fm
from fuzzymoo.clustering import score_regions
from fuzzymoo.imaging import add_noise, read_segmentations

Transform = Callable[[np.ndarray], np.ndarray]

CONDITIONS: dict[str, Transform] = {
    "clean": lambda image: image,
    "mixed noise": lambda image: add_noise(image, "mixed"),
    "grey": lambda image: np.array(Image.fromarray(image).convert("L")),
}


def regions(image: np.ndarray) -> np.ndarray:
    return fm.segment(image, method="regions").labels


def peer(image: np.ndarray) -> np.ndarray:
    return felzenszwalb(image, scale=300, sigma=0.8, min_size=500)


def report(name: str, paths: list[Path], condition: Transform, method: Transform) -> None:
    rows = []
    for path in paths:
        image = condition(np.array(Image.open(path)))
        start = time.process_time()
        labels = method(image)
        seconds = time.process_time() - start
        scores = score_regions(read_segmentations(path.with_suffix(".mat")), labels)
        rows.append((*scores, labels.max() + 1, seconds))
    pri, vi, covering, count, _ = np.mean(rows, axis=0)
    print(
        f"{name}: PRI {pri:.3f}, VI {vi:.2f}, covering {covering:.3f}, {count:.1f} regions, "
        f"{1000 * np.median(rows, axis=0)[-1]:.0f} ms of processor time",
        flush=True,
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    data = parser.parse_args().data
    train = sorted((data / "berkeley-train").glob("*.jpg"))
    sets = {
        "tuning": [path for k, path in enumerate(train) if k % 3 != 2],
        "kept aside": train[2::3] + sorted((data / "berkeley").glob("*.jpg")),
    }
    for name, paths in sets.items():
        for condition, transform in CONDITIONS.items():
            report(f"{len(paths)} {name}, {condition}", paths, transform, regions)
    for condition in ("clean", "mixed noise"):
        report(f"Felzenszwalb, {condition}", sets["kept aside"], CONDITIONS[condition], peer)


if __name__ == "__main__":
    main()
