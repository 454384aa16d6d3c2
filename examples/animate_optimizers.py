"""Watch four optimizers search one energy landscape. Writes optimizers.gif."""

import numpy as np

from fuzzymoo.objectives import FCMEnergy
from fuzzymoo.studies.animation import animate_search

# Three groups of grey levels but only two centres: one group must go without.
rng = np.random.default_rng(0)
levels = rng.normal(np.repeat([30, 110, 230], [440, 440, 120]), 8)
problem = FCMEnergy(levels[:, None], n_clusters=2)

# From this start, going downhill leads to the poorer of the two basins.
traces = animate_search(problem, "optimizers.gif", start=(120, 240))

for name, trace in traces.items():
    last = trace[-1]
    centers = np.sort(problem.decode(last.best).ravel()).round()
    print(f"{name:22} energy {last.value:,.0f} at {centers} after {last.evaluations} evaluations")
