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


def seconds(*command, **options):
    return fastest(lambda: subprocess.run(command, check=True, capture_output=True), **options)


def main(data):
    photographs = sorted((Path(data) / "berkeley").glob("*.jpg"))
    print_header()
    with tempfile.TemporaryDirectory() as folder:
        segment = [*COMMAND, "-o", Path(folder, "results")]
        imports = seconds(sys.executable, "-c", "import numba, skimage.io")
        one = seconds(*segment, photographs[0], repeats=3)
        work = "`fuzzymoo segment` of one photograph, start-up and picture included"
        print_row(work, one, 4 * imports, "4 x importing numba and skimage.io", 1)

        for copy in range(COPIES):
            for photograph in photographs:
                shutil.copyfile(photograph, Path(folder, f"{copy}-{photograph.name}"))
        once = {"repeats": 1, "warm_up": False}
        parallel = seconds(*segment, folder, **once)
        serial = seconds(*segment, folder, "--jobs", "1", **once)
        cores = os.cpu_count()
        work = f"A folder of {COPIES * len(photographs)} photographs on {cores} cores"
        print_row(work, parallel, serial, "`--jobs 1`", 0.75 * cores)


if __name__ == "__main__":
    main(sys.argv[1])
