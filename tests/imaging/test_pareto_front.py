import numpy as np
import pytest
from PIL import Image

import fuzzymoo as fm
from fuzzymoo.imaging.noise import add_noise
from fuzzymoo.plotting.palette import palette

SLOPE = add_noise(np.tile(np.linspace(30, 220, 60).astype(np.uint8), (40, 1)))


def test_each_count_has_its_points_and_its_segmentation(tmp_path):
    result = fm.segment(SLOPE, method="mifca", max_iter=10, max_clusters=5)
    plot, *panels = result.plot_front(tmp_path / "front.png", "$cost$.png").axes
    assert sum(len(line.get_xdata()) for line in plot.lines[:-1]) == len(result.front)
    assert len(panels) == len(result.front.counts) == 4
    for panel, count in zip(panels, result.front.counts, strict=True):
        expected = palette(count)[result.pick(n_clusters=count).labels]
        assert (panel.images[0].get_array() == expected).all()
    with Image.open(tmp_path / "front.png") as picture:
        assert picture.width > picture.height


def test_a_method_with_one_objective_has_no_front(tmp_path):
    with pytest.raises(ValueError, match="such as mifca"):
        fm.segment(SLOPE, 2, "fcm").plot_front(tmp_path / "front.png")
