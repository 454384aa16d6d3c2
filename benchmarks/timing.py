"""Timing and reporting, shared by the speed benchmarks."""

import time


def fastest(work, repeats=5, warm_up=True):
    """The least wall-clock seconds of several runs, after one that compiles and fills caches."""
    if warm_up:
        work()
    times = []
    for _ in range(repeats):
        start = time.perf_counter()
        work()
        times.append(time.perf_counter() - start)
    return min(times)


def duration(seconds):
    return f"{seconds:.3g} s" if seconds >= 1 else f"{1000 * seconds:.3g} ms"


def print_header():
    print("| Work | fuzzymoo | Peer | Ratio |\n|---|---|---|---|")


def print_row(work, ours, peer, peer_name, *, ratio=None):
    """`ratio` is for a median of ratios; by default it is that of the two times."""
    ratio = ratio or peer / ours
    shown = f"{ratio:.0f}x" if ratio >= 10 else f"{ratio:.1f}x"
    cells = work, duration(ours), f"{duration(peer)} ({peer_name})", shown
    print(f"| {' | '.join(cells)} |", flush=True)
