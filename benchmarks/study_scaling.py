"""How each stage of a study grows with its problems, optimizers, seeds and budget.

python benchmarks/study_scaling.py

Times are processor seconds in one process. The runs are short, so that the study's own work shows.
"""

import tempfile
import time
from functools import partial
from pathlib import Path

import numpy as np
from optimizer_speed import blobs, climb

import fuzzymoo as fm

USUAL = {"problems": 2, "optimizers": 3, "seeds": 20, "budget": 100}


def stages(folder, problems, optimizers, seeds, budget):
    """The seconds that each stage takes."""
    cases = {f"table {k}": fm.objectives.FCMEnergy(blobs(90 + k, 2, 3), 3) for k in range(problems)}
    reaches = np.geomspace(0.01, 0.1, optimizers - 1)
    searches = {"swap": "swap"} | {f"climb {r:.4f}": partial(climb, reach=r) for r in reaches}
    compare = partial(fm.compare, cases, searches, seeds, budget, store=folder / "store", workers=1)
    seconds = {}

    def timed(stage, work):
        began = time.process_time()
        result = work()
        seconds[stage] = time.process_time() - began
        return result

    timed("run", compare)
    timed("resume", compare)
    study = timed("load_study", lambda: fm.studies.load_study(folder))
    timed("table", study.table)
    timed("findings", study.findings)
    timed("save", lambda: study.save(folder / "saved"))
    return seconds


def measured(**sizes):
    with tempfile.TemporaryDirectory() as folder:
        return stages(Path(folder), **sizes)


def main():
    fm.set_threads(1)
    names = measured(problems=1, optimizers=2, seeds=2, budget=10)  # Imports and compilation.
    print(f"| Study | {' | '.join(names)} |\n{'|---' * (len(names) + 1)}|")
    studies = {", ".join(f"{count} {what}" for what, count in USUAL.items()): USUAL}
    studies |= {f"Ten times the {what}": USUAL | {what: 10 * USUAL[what]} for what in USUAL}
    for title, sizes in studies.items():
        cells = (f"{seconds:.2f} s" for seconds in measured(**sizes).values())
        print(f"| {title} | {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    main()
