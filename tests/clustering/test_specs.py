import pytest

from fuzzymoo.clustering import make_method, make_optimizer
from fuzzymoo.clustering.specs import parse_spec


@pytest.mark.parametrize(
    ("spec", "expected"),
    [
        (" Nelder_Mead ", ("nelder-mead", {})),
        ("lion:pop-size=50, form=published", ("lion", {"pop_size": 50, "form": "published"})),
        (
            "alternating:accelerate=false,tol=1e-3",
            ("alternating", {"accelerate": False, "tol": 1e-3}),
        ),
        ("my_module:Mine:sizes=(1,2),k=3", ("my_module:Mine", {"sizes": (1, 2), "k": 3})),
    ],
)
def test_names_and_parameters(spec, expected):
    assert parse_spec(spec) == expected


def test_a_plus_chains_unless_it_is_part_of_a_number():
    first, second = make_optimizer("ga:pop_size=12+alternating:tol=1e+1").stages
    assert (first.pop_size, second.tol) == (12, 10)


def test_a_class_can_be_named_with_its_module():
    assert make_optimizer("pymoo.algorithms.soo.nonconvex.pso:PSO:pop_size=9").pop_size == 9
    with pytest.raises(ValueError, match="can't load nowhere:Mine"):
        make_optimizer("nowhere:Mine")


@pytest.mark.parametrize(
    ("spec", "message"),
    [("fmc", "unknown method"), ("fcm:mm=2", "did you mean m"), ("fcm:2", "fcm:name=value")],
)
def test_mistakes_are_named(spec, message):
    with pytest.raises(ValueError, match=message):
        make_method(spec, for_image=False)
