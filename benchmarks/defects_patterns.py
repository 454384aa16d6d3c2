"""How well `defects` copes with drawn stripes, checks and prints, sound and flawed.

    python benchmarks/defects_patterns.py [SEED]

Seed 0 was used in tuning. Each cloth has its own size, repeat, angle, wrinkles, light and type.
"""

import argparse
from collections.abc import Callable

import numpy as np
from defects_accuracy import is_located
from scipy import ndimage

import fuzzymoo as fm

# Each takes the place within the repeat, from 0 to 1 both ways, to a share of the second dye.
PATTERNS: dict[str, Callable[[np.ndarray, np.ndarray], np.ndarray]] = {
    "plain": lambda u, v: 0 * u,
    "stripes": lambda u, v: u < 0.5,
    "pinstripes": lambda u, v: u < 0.12,
    "waves": lambda u, v: 0.5 + 0.5 * np.sin(2 * np.pi * u),
    "gingham": lambda u, v: 0.5 * (u < 0.5) + 0.5 * (v < 0.5),
    "checks": lambda u, v: (u < 0.5) ^ (v < 0.5),
    "tartan": lambda u, v: sum(0.3 * (w < 0.4) + 0.5 * (abs(w - 0.7) < 0.04) for w in (u, v)),
    "dots": lambda u, v: np.hypot(u - 0.5, v - 0.5) < 0.22,
    "print": lambda u, v: (
        np.hypot(u - 0.5, v - 0.5) < 0.3 + 0.12 * np.sin(5 * np.arctan2(u - 0.5, v - 0.5))
    ),
}
DEFECTS = ("spot", "thread", "stain")
CLOTHS_OF_EACH = 6


def sound_cloth(pattern: str, rng: np.random.Generator) -> np.ndarray:
    """(rows, columns, channels), with white at about 1."""
    shape = rng.integers(220, 400, 2)
    y, x = np.indices(shape).astype(float)
    light = 1 - rng.uniform(0, 0.35) * x / shape[1] - rng.uniform(0, 0.2) * (y / shape[0]) ** 2
    wrinkle = rng.choice([0, 0, 1, 2.5])
    y, x = (
        y + wrinkle * np.sin(x / 47 + y / 90),
        x + wrinkle * np.sin(y / 53 - x / 110 + 1),
    )
    angle = rng.choice([0, np.pi / 2, rng.normal(0, 0.05), rng.uniform(0, np.pi)])
    across = x * np.cos(angle) + y * np.sin(angle)
    along = y * np.cos(angle) - x * np.sin(angle)
    repeat = rng.choice([16, 32, rng.uniform(12, 40), rng.uniform(40, 85)])
    share = PATTERNS[pattern]((across / repeat + 0.01) % 1, (along / repeat + 0.01) % 1)
    share = ndimage.gaussian_filter(share.astype(float), rng.choice([0, 0.7]))
    ground = rng.uniform(0.45, 0.75, rng.choice([1, 3]))
    dye = ground * rng.uniform(0.4, 0.85, len(ground))
    pitch = rng.uniform(0.8, 1.6, 2)
    twill = np.sin(pitch[0] * across + pitch[1] * along)
    tabby = np.sin(pitch[0] * across) * np.sin(pitch[1] * along)
    weave = 1 + rng.uniform(0.05, 0.2) * (twill if rng.random() < 0.5 else tabby)
    return (ground + share[..., None] * (dye - ground)) * (weave * light)[..., None]


def with_defect(
    cloth: np.ndarray, kind: str, rng: np.random.Generator
) -> tuple[np.ndarray, np.ndarray]:
    y, x = np.indices(cloth.shape[:2]) - rng.integers(50, 170, (2, 1, 1))
    truth = {
        "spot": np.hypot(y, x) < rng.uniform(3, 7),
        "thread": (np.abs(x - rng.uniform(-1, 1) * y) < 1.8) & (np.abs(y) < 45),
        "stain": np.hypot(y, 1.3 * x) < rng.uniform(18, 40),
    }[kind]
    return cloth * np.where(truth, rng.choice([0.65, 1.35]), 1)[..., None], truth


def photographed(cloth: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    noisy = rng.normal(cloth, rng.uniform(0.01, 0.03)).clip(0, 1).squeeze()
    return (
        (noisy * 4095).astype(np.uint16) if rng.random() < 0.3 else (noisy * 255).astype(np.uint8)
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("seed", type=int, nargs="?", default=1)
    rng = np.random.default_rng(parser.parse_args().seed)
    for pattern in PATTERNS:
        alarms = 0
        located = 0
        for k in range(CLOTHS_OF_EACH):
            cloth = sound_cloth(pattern, rng)
            alarms += fm.segment(photographed(cloth, rng), method="defects").findings["has_defect"]
            flawed, truth = with_defect(cloth, DEFECTS[k % len(DEFECTS)], rng)
            marked = fm.segment(photographed(flawed, rng), method="defects").labels > 0
            located += is_located(marked, truth)
        print(f"{pattern}: of {CLOTHS_OF_EACH}, false alarms {alarms}, located {located}")


if __name__ == "__main__":
    main()
