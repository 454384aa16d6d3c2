"""The command's start-up, against importing numba and skimage.io.

python benchmarks/startup.py DATA     (DATA/berkeley holds the photographs)
"""

import compileall
import os
import subprocess
import sys
import tempfile
from pathlib import Path

from sklearn.datasets import load_iris
from timing import duration, fastest

import fuzzymoo

PHOTOGRAPH = Path(sys.argv[1], "berkeley", "42049.jpg")
COMMAND = Path(sys.executable).with_name("fuzzymoo")

compileall.compile_dir(Path(fuzzymoo.__file__).parent, quiet=1)  # As pip does when it installs.
with tempfile.TemporaryDirectory() as folder:
    table = Path(folder, "iris.csv")
    load_iris(as_frame=True).data.to_csv(table, index=False)

    def seconds(*command, repeats=5, cache=""):
        environment = os.environ | {"NUMBA_CACHE_DIR": str(Path(folder, cache))}

        def run():
            subprocess.run(command, check=True, capture_output=True, env=environment)

        return fastest(run, repeats, warm_up=repeats > 1)

    segment = COMMAND, "segment", PHOTOGRAPH, "-o", folder
    cluster = COMMAND, "cluster", table, "-o", Path(folder, "clustered.csv")
    base = seconds(sys.executable, "-c", "import numba, skimage.io")
    print(f"Importing takes {duration(base)}.\n")
    print("| Command | Time | Over the import |\n|---|---|---|")
    for name, taken in [
        ("`fuzzymoo --help`", seconds(COMMAND, "--help")),
        ("`fuzzymoo segment`, first run", seconds(*segment, repeats=1, cache="segment")),
        ("`fuzzymoo segment`, later runs", seconds(*segment, cache="segment")),
        ("`fuzzymoo cluster`, first run", seconds(*cluster, repeats=1, cache="cluster")),
        ("`fuzzymoo cluster`, later runs", seconds(*cluster, cache="cluster")),
    ]:
        print(f"| {name} | {duration(taken)} | {taken / base:.1f}x |")
