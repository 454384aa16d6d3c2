import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure
from PIL import Image
from scipy.io import savemat
from skimage.metrics import peak_signal_noise_ratio, structural_similarity
from sklearn.metrics import adjusted_rand_score, normalized_mutual_info_score
from study_code import blobs

import fuzzymoo as fm
from fuzzymoo.clustering import score_regions
from fuzzymoo.imaging import add_noise
from fuzzymoo.studies.reporting.segmentations import method_grids

TRUTH = np.repeat([0, 1, 2], 8)[None].repeat(16, axis=0)
IMAGE = np.uint8(40 + 80 * TRUTH + np.random.default_rng(0).integers(20, size=TRUTH.shape))


def threshold(data, n_clusters, seed):
    return data > 128


def test_each_run_is_the_method_on_the_noisy_image_scored_as_the_libraries_score(tmp_path):
    noises = ["none", "gaussian:0.02"]
    study = fm.compare_methods(
        {"bands": IMAGE}, ["fcm", threshold], TRUTH, noises, 2, n_clusters="truth", store=tmp_path
    )
    assert study.methods == ["fcm", "threshold"]
    assert study.runs.groupby(["input", "noise", "method"]).size().tolist() == [2] * 4

    labels = fm.segment(add_noise(IMAGE, variance=0.02, random_state=1), 3, "fcm", random_state=1)
    labels = labels.labels
    assert (study.labels("bands, gaussian:0.02", "fcm", 1) == labels).all()
    means = np.array([IMAGE[labels == k].mean() for k in range(3)])[labels]
    expected = {
        "ari": adjusted_rand_score(TRUTH.ravel(), labels.ravel()),
        "nmi": normalized_mutual_info_score(TRUTH.ravel(), labels.ravel()),
        "psnr": peak_signal_noise_ratio(1.0 * IMAGE, means, data_range=255),
        "ssim": structural_similarity(1.0 * IMAGE, means, data_range=255),
        "clusters": 3,
    }
    scores = study["bands, gaussian:0.02", "fcm", 1].scores
    assert {name: scores[name] for name in expected} == pytest.approx(expected, rel=1e-4)

    reopened = fm.studies.load_study(tmp_path)
    assert reopened.runs.equals(study.runs)
    assert (reopened.labels("bands, gaussian:0.02", "fcm", 1) == labels).all()

    (grid,) = method_grids(study)
    grid.draw(figure := Figure(grid.size))
    assert len(figure.axes) == 2 * 4
    assert {"Input", "Truth", "fcm", "accuracy 1.000"} <= {each.get_text() for each in figure.texts}


def test_berkeleys_files_give_region_scores_over_all_the_people(tmp_path):
    Image.fromarray(IMAGE).save(tmp_path / "12.png")
    people = np.uint16([TRUTH + 1, 1 + (TRUTH > 0)])
    cells = np.array([[{"Segmentation": each} for each in people]], object)
    savemat(tmp_path / "12.mat", {"groundTruth": cells})
    study = fm.compare_methods(tmp_path, "fcm", tmp_path, seeds=1, n_clusters=3)
    row = study.runs.iloc[0]
    assert (row.pri, row.vi, row.covering) == pytest.approx(score_regions(people, TRUTH))
    assert (row.problem, row.best) == ("12", row.pri)


def test_tables_as_frames_and_as_arrays():
    X, truth = blobs()
    frame = pd.DataFrame({"a": X[:, 0], "b": 1000 * X[:, 1], "kind": np.array([*"xyz"])[truth]})

    def declines(data, n_clusters, seed):
        return np.where(truth == 0, 0, -1)

    noises = [None, "salt-and-pepper:0.3"]
    study = fm.compare_methods(
        [frame, X], ["fcm", declines], ["kind", truth], noises, 1, n_clusters=3
    )
    accuracy = study.runs.set_index(["method", "noise"]).accuracy.sort_index()
    assert accuracy["fcm", "none"].tolist() == [1, 1]
    assert accuracy["fcm", "salt-and-pepper:0.3"].between(0.5, 0.95).all()
    assert accuracy["declines"].tolist() == pytest.approx([2 / 3] * 4)
    assert study.scores == ["best", "accuracy", "ari", "nmi"]
    assert "were scaled" in study.findings()[0]


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"methods": ["fmc"]}, "did you mean fcm"),
        ({"noises": ["pink"]}, "unknown noise"),
        ({"noises": ["gaussian:loud"]}, "gaussian:VARIANCE"),
        ({"noises": ["mixed:0.1:2"]}, "amount must be"),
        ({"truth": TRUTH.T}, "the truth has shape"),
        ({"truth": {"other": TRUTH}}, "unknown input"),
        ({"truth": None, "n_clusters": "truth"}, "needs a truth"),
        ({"score": "energy"}, "unknown score"),
        ({"inputs": pd.DataFrame(blobs()[0]), "truth": None}, "true classes"),
    ],
)
def test_bad_input_is_refused_before_any_run(changes, message):
    with pytest.raises(ValueError, match=message):
        fm.compare_methods(**{"inputs": IMAGE, "methods": "fcm", "truth": TRUTH} | changes)
