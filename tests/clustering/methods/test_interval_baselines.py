import numpy as np
import pytest
import textbook
from numpy.testing import assert_allclose

import fuzzymoo as fm
from fuzzymoo.filters.nl_means import nl_means

IMAGE = np.random.default_rng(0).normal([40, 120, 210], 18, (90, 3)).T.reshape(15, 18)
IMAGE = IMAGE.clip(0, 255).round()
GREY = IMAGE.reshape(-1, 1)


def sugeno_sets(grey):
    u = 0.5 + grey / 510
    v = (1 - u) / (1 + 2 * u)
    return u, v, 1 - u - v


@pytest.mark.parametrize(
    ("method", "features"),
    [
        ("ivfcm", lambda u, v, pi: np.hstack([u - 0.1 * pi, u + 0.1 * pi])),
        ("ifcm-xu-wu", lambda u, v, pi: np.hstack([u, v, pi]) / np.sqrt(2)),
    ],
)
def test_fuzzified_methods_are_fcm_on_their_sets(method, features):
    Z, start = (features(*sugeno_sets(grey)) for grey in (GREY, np.array([[30], [130], [220]])))
    prototypes = textbook.converged(Z, start)
    pulls = textbook.membership(Z, prototypes, 2).T ** 2
    found = fm.segment(IMAGE, 3, f"{method}:w=1,value_range=(0,255)")
    assert_allclose(found.membership.reshape(-1, 3), np.sqrt(pulls.T), atol=1e-4)
    assert_allclose(found.centers, pulls @ GREY / pulls.sum(axis=1, keepdims=True), atol=0.01)
    assert found.fit.objective == pytest.approx(textbook.energy(Z, prototypes, 2))


def test_a_fuzzified_method_sums_over_chunks():
    da = pytest.importorskip("dask.array")
    X = np.tile(textbook.blobs(size=20_000)[0], 20)  # More than is fitted in one piece.
    estimator = fm.FuzzyClustering(3, "ivfcm", "alternating", random_state=0)
    whole = estimator.fit(X).cluster_centers_
    assert_allclose(
        estimator.fit(da.from_array(X, (30_000, -1))).cluster_centers_, whole, atol=1e-3
    )


@pytest.mark.parametrize("method", ["it2fcm", "pso-it2fcm"])
def test_type_2_centres_are_the_middle_of_the_switch_point_means(method):
    found = fm.segment(IMAGE, 3, method)
    x = np.sort(GREY, axis=0)
    both = [textbook.membership(x, found.centers, m) ** 2 for m in (1.5, 3)]
    is_left = np.tri(len(x) + 1, len(x), -1, bool)[..., None]

    def means(left, right):
        pulls = np.where(is_left, left, right)
        return (pulls * x).sum(axis=1) / pulls.sum(axis=1)

    lower, upper = np.minimum(*both), np.maximum(*both)
    middle = (means(upper, lower).min(axis=0) + means(lower, upper).max(axis=0)) / 2
    assert_allclose(found.centers.ravel(), middle, atol=0.01)
    assert (found.labels.ravel() == abs(GREY - middle).argmin(axis=1)).all()


@pytest.mark.parametrize(("method", "b"), [("movga", 0), ("msfca:h=30", 6)])
def test_each_member_has_the_objectives_of_its_centres(method, b):
    found = fm.segment(IMAGE, method=method, max_iter=20)
    means = nl_means(IMAGE, 30).reshape(-1, 1)
    for member in found.front:
        v = member.centers.ravel()
        d2 = ((GREY - v) ** 2 + b * (means - v) ** 2) / (1 + b)
        u = 1 / d2 / (1 / d2).sum(axis=1, keepdims=True)
        gaps = (v[:, None] - v) ** 2 + np.diag(np.full(len(v), np.inf))
        expected = ((u * u * d2).sum(axis=0) / u.sum(axis=0)).sum(), (1 / (1 / gaps).sum(1)).sum()
        assert_allclose((member.compactness, member.separation), expected, rtol=1e-4)
        if member is found.front[found.front.chosen]:
            assert_allclose(found.membership.reshape(u.shape), u, atol=1e-4)
    assert found.front.chosen == np.argmax([member.scores["pbm"] for member in found.front])
    assert found.n_clusters == 3


@pytest.mark.parametrize("method", ["movga", "msfca", "mifca"])
def test_a_search_does_not_depend_on_the_units(method):
    image = fm.imaging.add_noise(np.tile(IMAGE.astype(np.uint8), (3, 3)))
    forms = image, image * 1e7
    plain, scaled = (fm.segment(each, method=method, max_iter=20) for each in forms)
    assert_allclose(scaled.front.F / scaled.front.scatter, plain.front.F / plain.front.scatter)


def test_a_hot_pixel_leaves_movga_the_other_levels():
    image = IMAGE.copy()
    image[0, 0] = 1e5
    assert fm.segment(image, 4, "movga", max_iter=5).fit.objectives.points.n_rows > 100


def test_a_swarm_on_a_sample_leads_to_the_fixed_point_of_all_the_rows():
    X, _ = textbook.blobs(size=1000)
    swarm, plain = (
        fm.FuzzyClustering(3, name, random_state=0).fit(X) for name in ("pso-it2fcm", "it2fcm")
    )
    assert_allclose(swarm.cluster_centers_, plain.cluster_centers_, atol=1e-4)
    assert swarm.objective_ == pytest.approx(plain.objective_, rel=1e-5)
