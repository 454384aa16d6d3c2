"""The default image method on brain volumes against N4 alone, and its memory on a cube of bands.

    python benchmarks/scan_speed.py DATA     (needs SimpleITK; DATA as for scan_accuracy.py)

N4 runs with its own defaults on a volume shrunk to voxels of about 4 mm, as is usual.
"""

import sys
import tracemalloc
from functools import partial
from pathlib import Path

import numpy as np
import scan_images
import SimpleITK
from scan_accuracy import segmented
from scan_images import Scan
from timing import duration, fastest

import fuzzymoo as fm


def n4(scan: Scan) -> SimpleITK.Image:
    image = SimpleITK.GetImageFromArray(scan.image.astype(np.float32))
    mask = SimpleITK.GetImageFromArray((scan.classes >= 0).astype(np.uint8))
    factors = [round(4 / size) for size in scan.spacing[::-1]]
    corrector = SimpleITK.N4BiasFieldCorrectionImageFilter()
    corrector.Execute(SimpleITK.Shrink(image, factors), SimpleITK.Shrink(mask, factors))
    return image / SimpleITK.Exp(corrector.GetLogBiasFieldAsImage(image))


def print_brains(data: Path) -> None:
    print("| Volume | `segment`, field included | N4 alone | Ratio |\n|---|---|---|---|")
    real = [scan for scan in scan_images.real_brains(data) if scan.name in ("IBSR_11", "IBSR_16")]
    for scan in [next(scan_images.shaded_brainweb(data)), *real]:
        ours = fastest(partial(segmented, scan, "auto"), repeats=2)
        peer = fastest(partial(n4, scan), repeats=1, warm_up=False)
        print(f"| {scan.name} | {duration(ours)} | {duration(peer)} | {peer / ours:.1f}x |")


def print_cube() -> None:
    rng = np.random.default_rng(0)
    y, x = np.indices((400, 400))
    classes = np.digitize(np.sin(x / 48) + np.cos(y / 45), [-0.6, 0.6])
    cube = rng.normal(rng.uniform(500, 800, (3, 120))[classes], 30).astype(np.int16)
    seconds = fastest(partial(fm.segment, cube, channel_axis=-1), repeats=2)
    tracemalloc.start()
    fm.segment(cube, channel_axis=-1)
    peak = tracemalloc.get_traced_memory()[1] / cube.nbytes
    print(f"\nA 400 x 400 x 120 cube of int16: {duration(seconds)}, and {peak:.1f}x its size.")


if __name__ == "__main__":
    print_brains(Path(sys.argv[1]))
    print_cube()
