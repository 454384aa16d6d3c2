"""Table files beside pandas, and `fuzzymoo cluster` beside the script that a user would write."""

import os
import pickle
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.csv
from sklearn.mixture import GaussianMixture
from timing import duration, fastest, print_header, print_row

import fuzzymoo as fm
from fuzzymoo.tables.columns.selection import select_columns

N_GROUPS = 5
FILES = {
    "long.csv": (500_000, 10),
    "wide.csv": (100, 10_000),
    "long.parquet": (500_000, 10),
    "long.xlsx": (10_000, 10),
}
READERS = {".csv": pd.read_csv, ".parquet": pd.read_parquet, ".xlsx": pd.read_excel}
WRITERS = {".csv": "to_csv", ".parquet": "to_parquet", ".xlsx": "to_excel"}

SCRIPT = """
import sys
import pandas as pd
from matplotlib.figure import Figure
from sklearn.cluster import KMeans
from sklearn.decomposition import PCA
from sklearn.metrics import silhouette_score
from sklearn.preprocessing import scale

table = pd.read_csv(sys.argv[1])
rows = scale(table.drop(columns="id"))
fits = [KMeans(count, random_state=0).fit_predict(rows) for count in range(2, 11)]
scores = [silhouette_score(rows, labels, sample_size=5000, random_state=0) for labels in fits]
table["cluster"] = fits[scores.index(max(scores))]
table.to_csv(sys.argv[2], index=False)
figure = Figure(figsize=(10, 4))
left, right = figure.subplots(1, 2)
left.scatter(*PCA(2).fit_transform(rows[:8000]).T, c=table["cluster"][:8000])
right.plot(range(2, 11), scores)
figure.savefig(sys.argv[2] + ".png", dpi=150)
"""


PREDICTING_SCRIPT = """
import pickle, sys
import pandas as pd

table = pd.read_csv(sys.argv[2])
model = pickle.load(open(sys.argv[1], "rb"))
chances = pd.DataFrame(model.predict_proba(table.drop(columns="id"))).round(8)
table["cluster"] = chances.to_numpy().argmax(axis=1)
pd.concat([table, chances], axis=1).to_csv(sys.argv[3], index=False)
"""


def write_sample(path, n_rows, n_columns):
    generator = np.random.default_rng(0)
    centers = generator.normal(0, 6, (N_GROUPS, n_columns))
    rows = generator.normal(centers[generator.integers(N_GROUPS, size=n_rows)]).round(5)
    frame = pd.DataFrame(rows).add_prefix("v").reset_index(names="id")
    if path.suffix == ".csv":
        pyarrow.csv.write_csv(pa.table(frame), path)
    else:
        getattr(frame, WRITERS[path.suffix])(path, index=False)
    return path


def time_file(source):
    output = source.with_stem("out")
    result = fm.cluster_table(source, N_GROUPS, "fcm")
    added = result.to_frame().iloc[:, -1 - N_GROUPS :].round(8)

    def with_pandas():
        frame = READERS[source.suffix](source)
        frame.drop(columns="id").to_numpy()
        getattr(pd.concat([frame, added], axis=1), WRITERS[source.suffix])(output, index=False)

    ours = fastest(lambda: (select_columns(fm.read_table(source)), result.write(output)), 2, False)
    rows, columns = FILES[source.name]
    work = f"Read {rows:,} x {columns:,} as {source.suffix[1:]} and write its clusters"
    print_row(work, ours, fastest(with_pandas, 1, warm_up=False), "pandas")


def time_python(arguments, repeats=2, **environment):
    command, env = [sys.executable, *arguments], os.environ | environment
    return fastest(
        lambda: subprocess.run(command, check=True, capture_output=True, env=env), repeats, False
    )


def time_predict(source, rows, output):
    ours, theirs = source.with_suffix(".json"), source.with_suffix(".pickle")
    sample = pd.read_csv(source, nrows=5000).drop(columns="id")
    fm.save_model(fm.FuzzyClustering(N_GROUPS).fit(sample), ours)
    theirs.write_bytes(pickle.dumps(GaussianMixture(N_GROUPS, random_state=0).fit(sample)))
    seconds = time_python(["-m", "fuzzymoo", "predict", ours, source, "-o", output, "--force"])
    peer = time_python(["-c", PREDICTING_SCRIPT, theirs, source, output])
    print_row(f"`fuzzymoo predict`, {rows:,} rows", seconds, peer, "scikit-learn script")


def main(folder):
    print_header()
    for name, shape in FILES.items():
        time_file(write_sample(folder / name, *shape))
    small, output = write_sample(folder / "small.csv", 300, 4), folder / "out.csv"
    for source, rows in (small, 300), (folder / "long.csv", FILES["long.csv"][0]):
        ours = time_python(["-m", "fuzzymoo", "cluster", source, "-o", output, "--force"])
        peer = time_python(["-c", SCRIPT, source, output], 2 if source == small else 1)
        print_row(f"`fuzzymoo cluster`, {rows:,} rows", ours, peer, "scikit-learn script")
        time_predict(source, rows, output)
    command = ["-m", "fuzzymoo", "cluster", small, "-o", output, "--force"]
    first = time_python(command, 1, NUMBA_CACHE_DIR=str(folder / "cache"))
    print(f"\nThe first `fuzzymoo cluster`, which compiles: {duration(first)}")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(scratch))
