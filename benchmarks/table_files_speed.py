"""A million-row CSV through `fuzzymoo cluster`, and its reading and writing beside pandas'."""

import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.csv
from timing import duration, fastest, print_header, print_row

import fuzzymoo as fm
from fuzzymoo.clustering.tables.columns import select_columns

N_ROWS, N_COLUMNS, N_GROUPS = 1_000_000, 10, 10


def write_sample(path):
    generator = np.random.default_rng(0)
    centers = generator.normal(0, 6, (N_GROUPS, N_COLUMNS))
    rows = generator.normal(centers[generator.integers(N_GROUPS, size=N_ROWS)]).round(5)
    columns = {f"v{k}": column for k, column in enumerate(rows.T)}
    pyarrow.csv.write_csv(pa.table({"id": np.arange(N_ROWS), **columns}), path)


def main(folder):
    source, output = folder / "in.csv", folder / "out.csv"
    write_sample(source)
    result = fm.cluster_table(source, N_GROUPS)
    frame = result.to_frame().round(8)

    def read():
        return select_columns(fm.read_table(source))

    def read_with_pandas():
        return pd.read_csv(source).drop(columns="id").to_numpy()

    def read_and_write_with_pandas():
        read_with_pandas()
        frame.to_csv(output, index=False)

    print_header()
    ours = fastest(lambda: (read(), result.write(output)), 2)
    peer = fastest(read_and_write_with_pandas, 1, warm_up=False)
    print_row("Read a CSV of a million rows by 11 and write its clusters", ours, peer, "pandas", 2)
    print(f"\nReading alone: {duration(fastest(read, 2))}", end="")
    print(f" (pandas: {duration(fastest(read_with_pandas, 2))})")
    command = [sys.executable, "-m", "fuzzymoo", "cluster", source, "-o", output]
    whole = fastest(lambda: subprocess.run(command, check=True, capture_output=True), 1)
    print(f"The whole command, with the count automatic and the picture: {duration(whole)}")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(scratch))
