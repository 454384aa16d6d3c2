"""The default image method on real scans: nuclei, pages, brains and bands, and on speckle.

    python benchmarks/scan_accuracy.py DATA [--sets nuclei,pages] [--method auto:shading=off]

DATA holds nuclei/ and documents/ (NAME.png with NAME_mask.png), brains/ (IBSR_NN.npz and
brainweb.npz, with t1, spacing and labels, and fractions in the latter) and bands/salinas_a.npz
(image and labels).
"""

import argparse
import warnings
from collections.abc import Callable, Iterator
from pathlib import Path

import numpy as np
import scan_images
from noisy_images import multi_otsu
from scan_images import Scan
from skimage.restoration import denoise_tv_chambolle

import fuzzymoo as fm
from fuzzymoo.clustering import score_labels


def segmented(scan: Scan, method: str, is_count_given: bool = True) -> fm.imaging.Segmentation:
    is_brain = scan.spacing is not None
    return fm.segment(
        scan.image,
        int(scan.classes.max()) + 1 if is_count_given else "auto",
        method,
        mask=scan.classes >= 0 if is_brain else None,
        channel_axis=-1 if scan.image.ndim > scan.classes.ndim else None,
        spacing=scan.spacing,
    )


def dice_of(label: int) -> Callable[[Scan, str], float]:
    def dice(scan: Scan, method: str) -> float:
        found = (segmented(scan, method).labels == label) & (scan.classes >= 0)
        true = scan.classes == label
        return 2 * np.sum(found & true) / (found.sum() + true.sum())

    return dice


def error(scan: Scan, method: str) -> float:
    return np.mean((segmented(scan, method).labels != scan.classes)[scan.classes >= 0])


def ari(scan: Scan, method: str) -> float:
    return score_labels(scan.classes, segmented(scan, method).labels).ari


def rival_error(scan: Scan, _: str) -> float:
    """The usual way with speckle: the logarithm, total variation, and multi-Otsu."""
    smooth = denoise_tv_chambolle(np.log(scan.image), weight=1.5)
    return np.mean(multi_otsu(smooth, scan.classes.max() + 1) != scan.classes)


def counts_two(scan: Scan, method: str) -> float:
    return segmented(scan, method, is_count_given=False).n_clusters == 2


def calibration_error(scan: Scan, method: str) -> float:
    """Over tenths of the largest membership, its gap from the share of right labels."""
    result = segmented(scan, method)
    inside = scan.classes >= 0
    largest = result.membership[inside].max(axis=1)
    is_right = result.labels[inside] == scan.classes[inside]
    tenths = (10 * largest).astype(int).clip(max=9)
    return abs(np.bincount(tenths, largest - is_right)).sum() / len(largest)


def fraction_error(data: Path) -> Callable[[Scan, str], float]:
    def rmse(scan: Scan, method: str) -> float:
        fractions = np.load(data / "brains" / "brainweb.npz")["fractions"] / 255
        gaps = (segmented(scan, method).membership - fractions)[scan.classes >= 0]
        return np.sqrt(np.mean(gaps**2))

    return rmse


Row = tuple[str, Callable[[Path], Iterator[Scan]], Callable[[Scan, str], float], Callable]


def rows(data: Path) -> dict[str, Row]:
    """For each name: its heading, its images, its score, and which end of that is the worst."""
    images = scan_images
    return {
        "nuclei": ("Nuclei, Dice", images.nuclei, dice_of(1), min),
        "shaded": ("Shaded, noisy nuclei, Dice", images.shaded_nuclei, dice_of(1), min),
        "pages": ("Pages, Dice of the ink", images.documents, dice_of(0), min),
        "borders": ("Pages in a dark border, Dice", images.bordered_documents, dice_of(0), min),
        "lid": ("Pages on a white lid, Dice", images.pages_on_a_lid, dice_of(0), min),
        "desk": ("Small pages on a desk, Dice", images.pages_on_a_desk, dice_of(0), min),
        "crowds": ("Crowded cells, Dice", images.crowded_cells, dice_of(1), min),
        "weak": ("Weakly shaded phantoms, error", images.weakly_shaded_phantoms, error, max),
        "enlarged": ("Enlarged phantoms, error", images.enlarged_phantoms, error, max),
        "phantoms": ("Shaded phantoms, error", images.shaded_phantoms, error, max),
        "levels": ("Close levels under a field, error", images.close_levels, error, max),
        "brains": ("Real T1 scans, error", images.real_brains, error, max),
        "brainweb": ("BrainWeb, error", images.brainweb, error, max),
        "biased": ("BrainWeb with a field, error", images.shaded_brainweb, error, max),
        "salinas": ("Salinas-A, ARI", images.salinas, ari, min),
        "speckle": ("One-look speckle, error", images.speckled_phantoms, error, max),
        "speckle-rival": (
            "The same by total variation",
            images.speckled_phantoms,
            rival_error,
            max,
        ),
        "nuclei-count": ("Nuclei counted as 2", images.nuclei, counts_two, min),
        "crowd-count": ("Crowded cells counted as 2", images.crowded_cells, counts_two, min),
        "page-count": ("Pages counted as 2", images.documents, counts_two, min),
        "calibration": ("BrainWeb, calibration error", images.brainweb, calibration_error, max),
        "fractions": ("BrainWeb, RMSE of fractions", images.brainweb, fraction_error(data), max),
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("data", type=Path)
    parser.add_argument("--sets", help="names, with commas between")
    parser.add_argument("--method", default="auto")
    options = parser.parse_args()
    warnings.simplefilter("ignore")
    every = rows(options.data)
    print("| Images | All | Worst | Used in tuning | Kept aside |\n|---|---|---|---|---|")
    for name in options.sets.split(",") if options.sets else every:
        heading, scans, score, worst = every[name]
        results = [
            (score(scan, options.method), scan.is_kept_aside) for scan in scans(options.data)
        ]
        scores, is_aside = map(np.array, zip(*results, strict=True))
        parts = scores, [worst(scores)], scores[~is_aside], scores[is_aside]
        cells = [f"{np.mean(part):.3f}" if len(part) else "" for part in parts]
        print(f"| {heading} ({len(scores)}) | {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    main()
