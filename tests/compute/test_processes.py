import os
import time

from fuzzymoo.compute.processes import ProcessPool


def test_helpers_share_the_work_and_a_dead_one_costs_one_item(tmp_path):
    parent = os.getpid()

    def work(item):
        deadline = time.monotonic() + 120
        while item == "wait" and not (tmp_path / "last").exists() and time.monotonic() < deadline:
            time.sleep(0.02)
        if item == "die" and os.getpid() != parent:
            os._exit(1)
        if item == "fail":
            raise ValueError(item)
        (tmp_path / item).touch()
        return os.getpid()

    with ProcessPool(work, ["wait", "die", "fail", "last"], 2, caller_works=True) as pool:
        waited, died, failed, last = pool.in_order()
    assert waited.result() == parent != last.result()
    assert isinstance(died.exception(), MemoryError)
    assert isinstance(failed.exception(), ValueError)
