import numpy as np
import pytest

from fuzzymoo.compute.threads import parallel_map, run_blocks


def test_nested_maps_keep_their_order():
    def row(i):
        return parallel_map(lambda j: i * j, range(5))

    assert parallel_map(row, range(7)) == np.outer(range(7), range(5)).tolist()


def test_an_error_in_any_thread_reaches_the_caller():
    with pytest.raises(ZeroDivisionError):
        parallel_map(lambda i: 1 / (i - 30), range(40))


@pytest.mark.parametrize("operations", [1, 1e12])
def test_each_block_runs_once(operations):
    visits = np.zeros(11, int)
    run_blocks(lambda start, stop: np.add.at(visits, range(start, stop), 1), 11, operations)
    assert (visits == 1).all()
