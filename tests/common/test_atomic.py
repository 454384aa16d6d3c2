import pytest

from fuzzymoo.common.atomic import atomic_path, refuse_overwriting


def test_an_interrupted_write_leaves_the_old_file_and_nothing_else(tmp_path):
    path = tmp_path / "result.csv"
    path.write_text("old")

    def write():
        with atomic_path(path) as temporary:
            temporary.write_text("half")
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        write()
    assert [(each, each.read_text()) for each in tmp_path.iterdir()] == [(path, "old")]


def test_an_input_is_recognised_under_another_name(tmp_path):
    (tmp_path / "input").write_text("data")
    (tmp_path / "link").hardlink_to(tmp_path / "input")
    refuse_overwriting([tmp_path / "new"], [tmp_path / "input"])
    with pytest.raises(ValueError, match="link is an input"):
        refuse_overwriting([tmp_path / "link"], [tmp_path / "input"])
