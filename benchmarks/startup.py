"""The command's start-up, against importing numba and skimage.io.

python benchmarks/startup.py DATA     (DATA/berkeley holds the photographs)
"""

import os
import subprocess
import sys
import tempfile
from pathlib import Path

from timing import duration, fastest

PHOTOGRAPH = Path(sys.argv[1], "berkeley", "42049.jpg")
COMMAND = Path(sys.executable).with_name("fuzzymoo")

with tempfile.TemporaryDirectory() as folder:
    environment = os.environ | {"NUMBA_CACHE_DIR": folder}

    def seconds(*command, repeats=5):
        def run():
            subprocess.run(command, check=True, capture_output=True, env=environment)

        return fastest(run, repeats, warm_up=repeats > 1)

    segment = COMMAND, "segment", PHOTOGRAPH, "-o", folder
    base = seconds(sys.executable, "-c", "import numba, skimage.io")
    print(f"Importing takes {duration(base)}.\n")
    print("| Command | Time | Over the import | Limit |\n|---|---|---|---|")
    for name, taken, limit in [
        ("`fuzzymoo --help`", seconds(COMMAND, "--help"), 1),
        ("`fuzzymoo segment`, first run", seconds(*segment, repeats=1), 30),
        ("`fuzzymoo segment`, later runs", seconds(*segment), 4),
    ]:
        print(f"| {name} | {duration(taken)} | {taken / base:.1f}x | {limit}x |")
