import numpy as np
import pytest
from scipy.io import savemat

from fuzzymoo.imaging import read_segmentations

PEOPLE = np.random.default_rng(0).integers(1, 9, (3, 5, 7), dtype=np.uint16)


def cell_array(segmentations):
    cells = np.empty((1, len(segmentations)), object)
    cells[0] = [{"Segmentation": each, "Boundaries": each > 4} for each in segmentations]
    return cells


@pytest.mark.parametrize("n_people", [1, 3])
def test_every_person_is_read(tmp_path, n_people):
    savemat(tmp_path / "1.mat", {"groundTruth": cell_array(PEOPLE[:n_people])})
    np.testing.assert_array_equal(read_segmentations(tmp_path / "1.mat"), PEOPLE[:n_people])


@pytest.mark.parametrize(
    "content",
    [
        {"other": PEOPLE},
        {"groundTruth": PEOPLE},
        {"groundTruth": "text"},
        {"groundTruth": cell_array([PEOPLE[0], PEOPLE[1].T])},
    ],
)
def test_another_matlab_file_is_refused(tmp_path, content):
    savemat(tmp_path / "1.mat", content)
    with pytest.raises(ValueError, match=r"1\.mat: not one of Berkeley's files"):
        read_segmentations(tmp_path / "1.mat")


@pytest.mark.parametrize("length", [0, 50, 300])
def test_a_damaged_file_is_refused(tmp_path, length):
    path = tmp_path / "1.mat"
    savemat(path, {"groundTruth": cell_array(PEOPLE)})
    path.write_bytes(path.read_bytes()[:length])
    with pytest.raises(ValueError, match=r"1\.mat: not a MATLAB file"):
        read_segmentations(path)
