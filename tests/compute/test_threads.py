import threading
import weakref

import numpy as np
import pytest

from fuzzymoo.compute.threads import parallel_map, run_blocks, set_threads


def test_nested_maps_keep_their_order():
    def row(i):
        return parallel_map(lambda j: i * j, range(5))

    assert parallel_map(row, range(7)) == np.outer(range(7), range(5)).tolist()


def test_a_nested_map_keeps_nothing_alive_while_the_pool_is_busy():
    def outer(_):
        array = np.zeros(3)
        parallel_map(array.__getitem__, range(3))
        watched, array = weakref.ref(array), None
        both_checked.wait(10)
        alive = watched() is not None
        both_checked.wait(10)
        return alive

    previous, both_checked = set_threads(2), threading.Barrier(2)
    try:
        assert parallel_map(outer, range(2)) == [False, False]
    finally:
        set_threads(previous)


def test_an_error_in_any_thread_reaches_the_caller():
    with pytest.raises(ZeroDivisionError):
        parallel_map(lambda i: 1 / (i - 30), range(40))


@pytest.mark.parametrize("operations", [1, 1e12])
def test_each_block_runs_once(operations):
    visits = np.zeros(11, int)
    run_blocks(lambda start, stop: np.add.at(visits, range(start, stop), 1), 11, operations)
    assert (visits == 1).all()
