import numpy as np
import pandas as pd
import pytest
import textbook

import fuzzymoo as fm

POINTS = textbook.blobs()[0]
WIDE = POINTS @ np.random.default_rng(0).normal(size=(2, 40))


def panels(frame, path, n_clusters=3):
    figure = fm.plot_table(fm.cluster_table(frame, n_clusters, "fcm"), path, "$5_{ table")
    assert path.stat().st_size > 5000
    return {axes.get_title("left")[:3]: axes for axes in figure.axes}


def test_two_columns_are_drawn_as_they_are_with_the_centres_in_their_units(tmp_path):
    frame = pd.DataFrame(POINTS * [1, 1000], columns=["$a_{ $", "b"])
    drawn = panels(frame, tmp_path / "p.png", "auto")
    dots = drawn["(a)"].collections[0].get_offsets()
    assert sorted(dots.tolist()) == sorted(frame.to_numpy().tolist())
    written = [float(text.get_text()) for text in drawn["(c)"].texts]
    np.testing.assert_allclose(written[3], 9000, rtol=0.05)
    assert drawn["(d)"].get_xlabel() == "Number of clusters"


def test_many_columns_are_projected_and_empty_cells_do_no_harm(tmp_path):
    frame = pd.DataFrame(WIDE).add_prefix("v")
    frame.iloc[0], frame.iloc[1, 3] = np.nan, np.nan
    drawn = panels(frame, tmp_path / "p.png")
    assert np.isfinite(drawn["(a)"].collections[0].get_offsets()).sum() == 2 * 89
    assert "32 of 40" in drawn["(c)"].get_title("left")


@pytest.mark.parametrize(("values", "count"), [(POINTS[:, :1], 3), (np.full((5, 3), 1.5), 1)])
def test_one_column_and_one_point(tmp_path, values, count):
    drawn = panels(pd.DataFrame(values).add_prefix("v"), tmp_path / "p.svg", count)
    assert sum(bar.get_height() for bar in drawn["(d)"].patches) == len(values)
