"""The command's start-up, and how a batch scales on the cores.

python benchmarks/batch_speed.py DATA    # DATA/berkeley holds 481 x 321 photographs
"""

import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from timing import fastest, print_header, print_row

COMMAND = [Path(sys.executable).with_name("fuzzymoo"), "segment"]
COPIES = 3

SCRIPT = """
import sys
from matplotlib.figure import Figure
from skimage import io, restoration
from sklearn.cluster import KMeans

image = io.imread(sys.argv[1])
smooth = restoration.denoise_nl_means(image, h=0.08, channel_axis=-1)
labels = KMeans(4, random_state=0).fit_predict(smooth.reshape(-1, 3)).reshape(image.shape[:2])
io.imsave(sys.argv[2] + "/labels.png", labels.astype("uint8"), check_contrast=False)
figure = Figure(figsize=(10, 4))
for axes, picture in zip(figure.subplots(1, 2), (image, labels)):
    axes.imshow(picture)
figure.savefig(sys.argv[2] + "/summary.png", dpi=150)
"""


def seconds(*command, **options):
    return fastest(lambda: subprocess.run(command, check=True, capture_output=True), **options)


def main(data):
    photographs = sorted((Path(data) / "berkeley").glob("*.jpg"))
    print_header()
    with tempfile.TemporaryDirectory() as folder:
        segment = [*COMMAND, "-o", Path(folder, "results")]
        one = seconds(*segment, photographs[0], repeats=3)
        work = "`fuzzymoo segment` of one photograph, start-up and picture included"
        script = seconds(sys.executable, "-c", SCRIPT, photographs[0], segment[-1], repeats=2)
        print_row(work, one, script, "scikit-image and k-means script, count given")

        for copy in range(COPIES):
            for photograph in photographs:
                shutil.copyfile(photograph, Path(folder, f"{copy}-{photograph.name}"))
        once = {"repeats": 1, "warm_up": False}
        parallel = seconds(*segment, folder, **once)
        serial = seconds(*segment, folder, "--jobs", "1", **once)
        cores = os.cpu_count()
        work = f"A folder of {COPIES * len(photographs)} photographs on {cores} cores"
        print_row(work, parallel, serial, "`--jobs 1`")


if __name__ == "__main__":
    main(sys.argv[1])
