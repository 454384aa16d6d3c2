"""One objective under six optimizers: by name, as an object, and straight from pymoo."""

from pymoo.algorithms.soo.nonconvex.es import ES
from sklearn.datasets import load_iris

import fuzzymoo as fm
from fuzzymoo.optimizers import LionSwarm

X = load_iris().data
optimizers = {
    "alternating": "alternating",
    "Nelder-Mead": "nelder-mead",
    "GA": "ga",
    "GA, then alternating": "ga:pop_size=200+alternating",
    "lion swarm": LionSwarm(pop_size=50),
    "pymoo's ES": ES(),
}
for name, optimizer in optimizers.items():
    model = fm.FuzzyCMeans(3, optimizer=optimizer, random_state=0).fit(X)
    print(f"{name:21} energy {model.objective_:.4f}")
