"""How well `defects` finds the flaws in AITEX's fabrics.

    python benchmarks/defects_accuracy.py DATA

DATA/fabric holds 256 x 256 crops, NAME.png and NAME_mask.png, and DATA/textile/aitex whole strips
named in the same way. Every third sound crop and every third flawed one was kept out of tuning.
"""

import argparse
from pathlib import Path

import numpy as np
from PIL import Image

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


def report_saved_models(folder: Path) -> None:
    """Each fabric's first sound crop makes a model, which inspects the fabric's other crops."""
    names = [path.name.removesuffix("_mask.png") for path in sorted(folder.glob("*_mask.png"))]
    fabrics: dict[str, list[Example]] = {}
    for name, example in zip(names, read_examples(folder), strict=True):
        fabrics.setdefault(name[-2:], []).append(example)
    verdicts: dict[bool, list[bool]] = {True: [], False: []}
    for examples in fabrics.values():
        sound = next(image for image, truth in examples if not truth.any())
        model = fm.segment(sound, method="defects").model
        for image, truth in examples:
            if image is not sound:
                verdicts[truth.any()].append(fm.segment(image, model=model).findings["has_defect"])
    print(
        f"saved models: reported {sum(verdicts[True])} of {len(verdicts[True])} flawed crops, "
        f"and {sum(verdicts[False])} of {len(verdicts[False])} sound ones"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    data = parser.parse_args().data
    sets = split(read_examples(data / "fabric"))
    sets["whole strips"] = read_examples(data / "textile" / "aitex")
    for name, examples in sets.items():
        for impulses in (0, 0.02):
            report(name, examples, impulses)
    report_saved_models(data / "fabric")


if __name__ == "__main__":
    main()
