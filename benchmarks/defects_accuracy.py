"""How well `defects` finds the flaws in AITEX's fabrics.

    python benchmarks/defects_accuracy.py DATA

DATA/fabric holds 256 x 256 crops, NAME.png and NAME_mask.png, and DATA/textile/aitex whole strips
named in the same way. Every third sound crop and every third flawed one was kept out of tuning.
"""

import argparse
from collections import defaultdict
from pathlib import Path

import numpy as np
from PIL import Image
from scipy import ndimage

import fuzzymoo as fm
from fuzzymoo.imaging import add_noise

Example = tuple[np.ndarray, np.ndarray]


def read_examples(folder: Path) -> list[Example]:
    def grey(path: Path) -> np.ndarray:
        return np.array(Image.open(path).convert("L"))

    masks = sorted(folder.glob("*_mask.png"))
    return [(grey(p.with_name(p.name.replace("_mask", ""))), grey(p) > 127) for p in masks]


def split(examples: list[Example]) -> dict[str, list[Example]]:
    kinds = [[each for each in examples if each[1].any() == flawed] for flawed in (False, True)]
    return {
        name: [each for kind in kinds for k, each in enumerate(kind) if (k % 3 == 2) == aside]
        for name, aside in (("tuning", False), ("kept aside", True))
    }


def is_located(marked: np.ndarray, truth: np.ndarray) -> bool:
    """The marks touch the defect, and cover under 5% of the image or twice the defect."""
    return (marked & truth).any() and marked.sum() < max(0.05 * truth.size, 2 * truth.sum())


def report(name: str, examples: list[Example], impulses: float) -> None:
    located, overlaps, alarms = [], [], []
    for seed, (image, truth) in enumerate(examples):
        if impulses:
            image = add_noise(image, "salt-and-pepper", amount=impulses, random_state=seed)
        marked = fm.segment(image, method="defects").labels > 0
        if truth.any():
            located.append(is_located(marked, truth))
            overlaps.append((marked & truth).sum() / (marked | truth).sum())
        else:
            alarms.append(marked.any())
    print(
        f"{name}, {impulses:.0%} impulses: located {sum(located)} of {len(located)}, "
        f"IoU {np.mean(overlaps):.3f}"
        + (f", false alarms {sum(alarms)} of {len(alarms)}" if alarms else "")
    )


def report_sound_strips(examples: list[Example]) -> None:
    """No strip is sound, so each one's defect is masked, with 64 columns on either side."""
    alarms = []
    for image, truth in examples:
        is_sound = ~ndimage.maximum_filter(truth.any(axis=0), 129)
        result = fm.segment(image, method="defects", mask=np.broadcast_to(is_sound, image.shape))
        alarms.append(result.findings["n_defects"])
    print(f"whole strips with the defect masked: {alarms} marks")


def report_saved_models(folder: Path) -> None:
    """Each fabric's first sound crop makes a model, for its other crops and the other fabrics."""
    names = [path.name.removesuffix("_mask.png") for path in sorted(folder.glob("*_mask.png"))]
    fabrics: dict[str, list[Example]] = {}
    for name, example in zip(names, read_examples(folder), strict=True):
        fabrics.setdefault(name[-2:], []).append(example)
    sound = {
        code: [image for image, truth in examples if not truth.any()]
        for code, examples in fabrics.items()
    }
    verdicts = defaultdict(list)
    for code, examples in fabrics.items():
        model = fm.segment(sound[code][0], method="defects").model
        trials = {
            "flawed crops": [image for image, truth in examples if truth.any()],
            "sound crops": sound[code][1:],
            "other fabrics": [images[-1] for other, images in sound.items() if other != code],
        }
        for kind, images in trials.items():
            verdicts[kind] += [
                fm.segment(each, model=model).findings["has_defect"] for each in images
            ]
    for kind, each in verdicts.items():
        print(f"saved models, {kind}: reported {sum(each)} of {len(each)}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    data = parser.parse_args().data
    sets = split(read_examples(data / "fabric"))
    sets["whole strips"] = read_examples(data / "textile" / "aitex")
    for name, examples in sets.items():
        for impulses in (0, 0.02):
            report(name, examples, impulses)
    report_sound_strips(sets["whole strips"])
    report_saved_models(data / "fabric")


if __name__ == "__main__":
    main()
