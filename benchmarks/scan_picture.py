"""The picture on the default image method's page, from images that scikit-image ships.

python benchmarks/scan_picture.py docs/images/default-image.png
"""

import sys

import numpy as np
from matplotlib.figure import Figure
from skimage import data

import fuzzymoo as fm


def main(path: str) -> None:
    y, x = np.indices((190, 384))
    classes = np.digitize(np.sin(x / 24) + np.cos(y / 19 + x / 60), [-0.6, 0.6])
    light = np.linspace(0.4, 1.2, 384)
    photons = np.random.default_rng(0).poisson(np.array([8, 20, 45])[classes] * light)
    figure = Figure(figsize=(11, 5.2), layout="constrained")
    rows = figure.subplots(3, 4, height_ratios=[191, 303, 190])
    for row, image in zip(rows, [data.page(), data.coins(), photons], strict=True):
        result = fm.segment(image)
        print(result.n_clusters, result.findings["summary"])
        row[0].imshow(image, cmap="gray")
        row[1].imshow(result.field, cmap="gray")
        row[2].imshow(result.labels, cmap="cividis")
        row[3].imshow(1 - result.membership.max(axis=-1), cmap="Reds", vmin=0, vmax=0.5)
    for axes, title in zip(rows[0], ["Input", "Field", "Labels", "Uncertainty"], strict=True):
        axes.set_title(title, loc="left")
    for axes in rows.flat:
        axes.set_axis_off()
    figure.savefig(path, dpi=90)


if __name__ == "__main__":
    main(sys.argv[1])
