"""How near one FCM pass comes to the arithmetic limit of one core.

python benchmarks/machine_limit.py

A pass over n rows, d features and c centres needs n c (2 d + 4) multiplications or multiply-adds,
and n (c + 1) divisions. Its least time is the longer of the two, at the rates measured here.
"""

from functools import partial

import numpy as np
from timing import duration, fastest

import fuzzymoo as fm
from fuzzymoo.compute.jit import kernel
from fuzzymoo.compute.lanes import LANES, load, total
from fuzzymoo.objectives import FCMEnergy

ROUNDS = 1_000_000


@kernel
def multiply_add(start):
    value = load(start, (0,))
    for _ in range(ROUNDS):
        value = value * 0.5 + 1
    return total(value)


@kernel
def multiply_add_thrice(start):
    """With AVX-512, one value fills too few registers to keep the multipliers busy."""
    first = load(start, (0,))
    second = first + 1
    third = first + 2
    for _ in range(ROUNDS):
        first = first * 0.5 + 1
        second = second * 0.5 + 1
        third = third * 0.5 + 1
    return total(first + second + third)


@kernel
def divide(start):
    value = load(start, (0,))
    for _ in range(ROUNDS):
        value = 1.5 / value
    return total(value)


fm.set_threads(1)
start = np.linspace(1, 2, LANES)
once, thrice, divisions = (
    ROUNDS * LANES / fastest(partial(f, start)) for f in (multiply_add, multiply_add_thrice, divide)
)
multiplies = max(once, 3 * thrice)
print(
    f"Billions a second: {multiplies / 1e9:.1f} multiply-adds, {divisions / 1e9:.1f} divisions.\n"
)
print("| Pass | Time | Least time | Set by | Share of the limit |\n|---|---|---|---|---|")
for n, d, c in (200_000, 3, 5), (100_000, 16, 10), (20_000, 128, 16):
    rng = np.random.default_rng(0)
    problem = FCMEnergy(rng.normal(size=(n, d)), c)
    taken = fastest(partial(problem.step, problem.initial(rng)), 50)
    least, cause = max(
        (n * c * (2 * d + 4) / multiplies, "multiply-adds"), (n * (c + 1) / divisions, "divisions")
    )
    row = f"{n:,} x {d}, c={c}", duration(taken), duration(least), cause, f"{least / taken:.0%}"
    print(f"| {' | '.join(row)} |")
