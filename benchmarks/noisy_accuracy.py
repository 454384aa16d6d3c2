"""Misclassified pixels on noisy images: every built-in method against five filter pipelines.

    python benchmarks/noisy_accuracy.py DATA [--methods noise-aware,fcm] [--seed 1] [--volume]

DATA holds berkeley/ (BSDS500 photographs and their .mat segmentations) and mri/ (slices/ with
zNNN_t1.png and zNNN_labels.png, and volume.npz with t1 and labels).
"""

import argparse
import functools
import warnings
from pathlib import Path

import cv2
import numpy as np
from noisy_images import NOISES, add_noise, brain_slices, multi_otsu, phantoms, photographs
from skimage.restoration import denoise_tv_chambolle

import fuzzymoo as fm
from fuzzymoo.clustering.metrics.scores import matched_accuracy
from fuzzymoo.clustering.registry import DEFAULT_IMAGE_METHOD, METHODS

RIVALS = {
    "5 x 5 median": lambda image: cv2.medianBlur(image, 5),
    "total variation": lambda image: denoise_tv_chambolle(image, weight=0.2),
    "non-local means": lambda image: cv2.fastNlMeansDenoising(image, h=30),
    "median, total variation": lambda image: denoise_tv_chambolle(cv2.medianBlur(image, 3), 0.1),
    "median, non-local means": lambda image: cv2.fastNlMeansDenoising(
        cv2.medianBlur(image, 3), h=15
    ),
}


def by_rival(name, image, n_classes):
    smooth = RIVALS[name](image)
    return multi_otsu(smooth, min(n_classes, len(np.unique(smooth))))


def by_method(name, image, n_classes):
    return fm.segment(image, n_classes, method=name).labels


def noisy_cases(cases, rng):
    """Each clean image, its classes, and a copy under each noise."""
    return [
        (clean, classes, [add_noise(clean, noise, rng) for noise in NOISES])
        for _, clean, classes in cases
    ]


def errors(label, cases, against_itself=False):
    """The mean misclassified share under each noise, with the true count given."""
    shares = []
    for clean, classes, copies in cases:
        count = int(classes.max()) + 1
        truth = label(clean, count) if against_itself else classes
        shares.append([1 - matched_accuracy(truth, label(noisy, count)) for noisy in copies])
    return np.mean(shares, axis=0)


def squared_error(image, labels):
    return sum(image[labels == k].var() * np.sum(labels == k) for k in np.unique(labels))


def worst_fit(label, cases):
    """The largest within-class squared error on a clean image, over multi-Otsu's."""
    return max(
        squared_error(clean, label(clean, 3)) / squared_error(clean, classes)
        for clean, classes, _ in cases
    )


def print_row(*cells):
    print(f"| {' | '.join(cells)} |", flush=True)


def print_family(family, cases, methods):
    is_photographs = family == "Photographs"
    print(f"\n### {family} ({len(cases)} images)\n")
    extra = ["Clean fit, worst"] * is_photographs
    print_row("Method", *NOISES, "Mean", "Over best rival", *extra)
    print("|---" * (len(NOISES) + 3 + is_photographs) + "|")
    rivals = {name: errors(functools.partial(by_rival, name), cases) for name in RIVALS}
    best = min(each.mean() for each in rivals.values())

    def cells(each):
        return *(f"{share:.2%}" for share in (*each, each.mean())), f"{each.mean() / best:.2f}"

    for name, each in rivals.items():
        print_row(name, *cells(each), *["1.00"] * is_photographs)
    for name in methods:
        label = functools.partial(by_method, name)
        fit = [f"{worst_fit(label, cases):.2f}"] if is_photographs else []
        print_row(f"`{name}`", *cells(errors(label, cases, is_photographs)), *fit)


def print_counts(families, rng):
    print()
    for family in "Phantoms", "Brain slices":
        right = [
            fm.segment(noisy).n_clusters == classes.max() + 1
            for _, classes, copies in families[family]
            for noisy in copies
        ]
        print(f"{family}: the automatic count is right on {sum(right)} of {len(right)} copies.")
    flat = [np.full((128, 128), level, np.uint8) for level in (30, 80, 128, 220)]
    one = [
        fm.segment(add_noise(each, noise, rng)).n_clusters == 1 for each in flat for noise in NOISES
    ]
    print(f"It is 1 on {sum(one)} of {len(one)} noisy images of one level.")


def print_volume(data, rng):
    """The whole brain in 3-D, against each slice that holds all four classes on its own."""
    volume = np.load(data / "mri" / "volume.npz")
    classes = volume["labels"]
    slices = [
        z for z, plane in enumerate(classes) if np.bincount(plane.ravel(), minlength=4).min() >= 100
    ]
    print(f"\n### Brain volume ({len(slices)} slices scored)\n")
    print("| Noise | 3-D | Slice by slice |\n|---|---|---|")
    for noise in NOISES:
        noisy = add_noise(volume["t1"], noise, rng)
        whole = fm.segment(noisy, 4).labels[slices]
        apart = np.array([fm.segment(noisy[z], 4).labels for z in slices])
        print_row(noise, *(f"{np.mean(each != classes[slices]):.2%}" for each in (whole, apart)))


def main():
    built_in = [name for name, entry in METHODS.items() if entry.data != "tables"]
    built_in.sort(key=lambda name: name != DEFAULT_IMAGE_METHOD)
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("data", type=Path)
    parser.add_argument("--methods", default=",".join(built_in), help="names, with commas between")
    parser.add_argument("--seed", type=int, default=2, help="draws the phantoms and the noise")
    parser.add_argument("--volume", action="store_true", help="compare 3-D with slices instead")
    options = parser.parse_args()
    warnings.simplefilter("ignore")  # A method that collapses shows it in its error.
    rng = np.random.default_rng(options.seed)
    if options.volume:
        return print_volume(options.data, rng)
    families = {
        "Phantoms": noisy_cases(phantoms(options.data, options.seed), rng),
        "Photographs": noisy_cases(photographs(options.data), rng),
        "Brain slices": noisy_cases(brain_slices(options.data), rng),
    }
    for family, cases in families.items():
        print_family(family, cases, options.methods.split(","))
    print_counts(families, rng)


if __name__ == "__main__":
    main()
