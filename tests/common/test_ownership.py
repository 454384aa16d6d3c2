import errno
import os
import signal
import subprocess
import sys

import pytest

from fuzzymoo.common import ownership
from fuzzymoo.common.atomic import atomic_path, staging
from fuzzymoo.common.ownership import Ownership, exclusively


def write(folder, text, source="a.csv", names=("out.csv",), **rule):
    with Ownership(**rule).writing(folder, source) as waiting:
        for name in names:
            (waiting / name).write_text(text)


def test_a_given_name_replaces_our_file_and_keeps_its_permissions(tmp_path):
    write(tmp_path, "first")
    (tmp_path / "out.csv").chmod(0o640)
    write(tmp_path, "second", source="b.csv")
    assert (tmp_path / "out.csv").read_text() == "second"
    assert (tmp_path / "out.csv").stat().st_mode & 0o777 == 0o640


@pytest.mark.parametrize("once_ours", [False, True])
def test_a_users_file_needs_force_and_stops_the_whole_result(tmp_path, once_ours):
    if once_ours:
        write(tmp_path, "ours")
    (tmp_path / "out.csv").write_text("mine")
    with pytest.raises(ValueError, match=r"out\.csv exists.*--force"):
        write(tmp_path, "new", names=["a.png", "out.csv"])
    assert [path.name for path in tmp_path.glob("[!.]*")] == ["out.csv"]
    assert (tmp_path / "out.csv").read_text() == "mine"
    write(tmp_path, "new", force=True)
    assert (tmp_path / "out.csv").read_text() == "new"


def test_not_even_force_replaces_an_input(tmp_path):
    write(tmp_path, "ours")
    with pytest.raises(ValueError, match="is an input"):
        write(tmp_path, "new", force=True, inputs=[tmp_path / "out.csv"])


def test_a_derived_name_is_free_only_for_the_same_source(tmp_path):
    write(tmp_path, "first")
    assert Ownership().is_free([tmp_path / "out.csv", tmp_path / "unused"], "a.csv")
    assert not Ownership(force=True).is_free([tmp_path / "out.csv"], "b.csv")


def test_a_file_from_a_python_writer_is_judged_by_its_content(tmp_path):
    write(tmp_path, "first")
    with atomic_path(tmp_path / "out.csv") as temporary:
        temporary.write_text("cluster")
    write(tmp_path, "again", looks_ours=lambda path: path.read_text() == "cluster")
    assert (tmp_path / "out.csv").read_text() == "again"


def test_ctrl_c_waits_until_every_file_is_in_place(tmp_path, monkeypatch):
    def interrupted(finished, path, replace=ownership.replace):
        signal.raise_signal(signal.SIGINT)
        replace(finished, path)

    monkeypatch.setattr(ownership, "replace", interrupted)
    with pytest.raises(KeyboardInterrupt), exclusively():
        write(tmp_path, "whole", names=["a", "b"])
    assert sorted(os.listdir(tmp_path)) == [".fuzzymoo", "a", "b"]


def test_a_killed_runs_leftovers_are_cleared_and_a_live_runs_are_not(tmp_path):
    script = (
        "import os; from fuzzymoo.common.atomic import staging\n"
        "with staging('.') as waiting: (waiting / 'half').touch(); os._exit(1)"
    )
    with staging(tmp_path) as alive:
        for _ in range(3):
            subprocess.run([sys.executable, "-c", script], cwd=tmp_path, check=False)
        assert alive.exists()
        assert len(os.listdir(tmp_path)) == 2  # Ours, and the last killed run's.


def test_an_error_names_the_users_file(tmp_path):
    with (
        pytest.raises(OSError, match="No space") as caught,
        staging(tmp_path) as waiting,
        atomic_path(waiting / "out.csv") as temporary,
    ):
        raise OSError(errno.ENOSPC, "No space left on device", str(temporary))
    assert caught.value.filename == str(tmp_path / "out.csv")


def test_a_link_is_written_through(tmp_path):
    (tmp_path / "real").write_text("old")
    (tmp_path / "link").symlink_to("real")
    with atomic_path(tmp_path / "link") as temporary:
        temporary.write_text("new")
    assert (tmp_path / "real").read_text() == "new"
    assert sorted(os.listdir(tmp_path)) == ["link", "real"]
