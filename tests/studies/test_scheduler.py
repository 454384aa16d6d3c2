import os
import signal

import pytest
from study_code import Guess, Sphere, blobs, without_times

import fuzzymoo as fm
from fuzzymoo.common.progress import listening
from fuzzymoo.objectives import FCMEnergy

distributed = pytest.importorskip("distributed")


def test_a_cluster_gives_identical_results_though_a_worker_is_killed(tmp_path):
    problems = {"blobs": FCMEnergy(blobs()[0], 3), "slow": Sphere(pause=0.005)}
    arguments = problems, ["ga:pop_size=10", "lion:pop_size=10", Guess()], 6, 105
    options = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "scheduler_port": 0}
    killed = []
    with (
        distributed.LocalCluster(n_workers=2, threads_per_worker=2, **options) as cluster,
        distributed.Client(cluster, set_as_default=False) as client,
    ):
        pids = client.run(os.getpid)

        def kill_a_busy_worker(stage, share):
            if share > 0.2 and not killed:
                busy = client.processing()
                address = max(busy, key=lambda each: len(busy[each]))
                killed.append(len(busy[address]))
                os.kill(pids[address], getattr(signal, "SIGKILL", signal.SIGTERM))

        with listening(kill_a_busy_worker):
            study = fm.compare(*arguments, scheduler=cluster.scheduler_address, store=tmp_path)

    assert killed[0] > 0
    local = fm.compare(*arguments, workers=1)
    assert without_times(study).equals(without_times(local))
    assert study.curves().equals(local.curves())
    assert fm.compare(*arguments, store=tmp_path).reused == 36
