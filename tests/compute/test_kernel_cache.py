import os
import subprocess
import sys

import pytest

KERNEL = """
import sys
import numpy as np
from step import step
from fuzzymoo.compute.jit import kernel

@kernel
def first(values):
    return step(values[0])

print(first(np.ones(1, sys.argv[1])), sum(first.stats.cache_hits.values()))
"""
STEP = """
from fuzzymoo.compute.jit import inline

@inline
def step(value):
    return value + {}
"""


def run(folder, dtype, cache):
    environment = os.environ | {"NUMBA_CACHE_DIR": str(folder / cache)}
    command = [sys.executable, "-B", "program.py", dtype]
    output = subprocess.check_output(command, cwd=folder, env=environment, text=True)
    value, hits = output.split()
    return float(value), int(hits)


def test_processes_that_compile_at_once_keep_their_own_code_until_a_shared_step_changes(tmp_path):
    (tmp_path / "program.py").write_text(KERNEL)
    (tmp_path / "step.py").write_text(STEP.format(1))
    assert run(tmp_path, "float32", "one") == run(tmp_path, "float64", "other") == (2, 0)

    # Each found the folder empty, and the second's code is written last.
    for path in (tmp_path / "other").rglob("*.nbc"):
        path.replace(tmp_path / "one" / path.relative_to(tmp_path / "other"))
    assert run(tmp_path, "float32", "one") == run(tmp_path, "float64", "one") == (2, 1)

    (tmp_path / "step.py").write_text(STEP.format(10))
    assert run(tmp_path, "float32", "one") == (11, 0)


def test_a_damaged_or_unwritable_file_is_compiled_again(tmp_path):
    (tmp_path / "program.py").write_text(KERNEL)
    (tmp_path / "step.py").write_text(STEP.format(1))
    run(tmp_path, "float64", "cache")
    (stored,) = (tmp_path / "cache").rglob("*.nbc")
    whole = stored.read_bytes()
    for damaged in b"", whole[:500] + bytes(2000) + whole[2500:]:
        stored.write_bytes(damaged)
        assert run(tmp_path, "float64", "cache") == (2, 0)
    assert run(tmp_path, "float64", "cache") == (2, 1)

    stored.unlink()
    stored.mkdir()
    assert run(tmp_path, "float64", "cache") == (2, 0)


@pytest.mark.parametrize(
    "change", ["caching.FunctionCache = None", "caching.Cache._index_key = lambda self: 0"]
)
def test_kernels_compile_though_numbas_private_cache_has_changed(tmp_path, change):
    (tmp_path / "program.py").write_text(
        f"from numba.core import caching, ccallback\n{change}\n{KERNEL}"
    )
    (tmp_path / "step.py").write_text(STEP.format(1))
    assert run(tmp_path, "float64", "cache") == (2, 0)
