"""Write an objective, fuzzy c-medians, and solve it with any optimizer."""

import numpy as np
from pymoo.optimize import minimize

from fuzzymoo.objectives import ClusteringProblem, FCMEnergy
from fuzzymoo.optimizers import LionSwarm, SwapSearch


def distances(rows, centers):
    return np.maximum(np.linalg.norm(rows[:, None] - centers, axis=2), 1e-12)


def memberships(rows, centers):
    closeness = 1 / distances(rows, centers)
    return closeness / closeness.sum(axis=1, keepdims=True)


class MedianEnergy(ClusteringProblem):
    """J = sum w u^2 |x - v|. The distance is not squared, so outliers pull less."""

    def assign(self, x, rows):
        return memberships(rows, self.decode(x))

    def iterate(self, X):
        """Each solution's energy and next solution, from the distinct rows and their counts."""
        frame = self.points.frame
        rows = frame.leave(self.points.take())  # Back in the data's units.
        weights = self.points.weights * frame.heaviest
        energies = np.empty(len(X))
        stepped = np.empty_like(X)
        for i, centers in enumerate(self.decode(X)):
            d = distances(rows, centers)
            grades = weights[:, None] * memberships(rows, centers) ** 2
            energies[i] = (grades * d).sum()
            pull = grades / d  # Weiszfeld's step towards the median.
            stepped[i] = self.encode(pull.T @ rows / pull.sum(axis=0)[:, None])
        return energies, stepped


rng = np.random.default_rng(0)
groups = rng.normal(np.repeat([[0, 0], [6, 0]], 100, axis=0), 1)
X = np.vstack([groups, rng.normal(40, 1, (4, 2))])  # Two groups, and four outliers.

for problem in FCMEnergy(X, 2), MedianEnergy(X, 2):
    for optimizer in SwapSearch(), LionSwarm(pop_size=40):
        result = minimize(problem, optimizer, ("n_gen", 80), seed=0)
        centers = sorted(problem.decode(result.X).round(1).tolist())
        print(f"{problem.name():13} {type(optimizer).__name__:11} {centers}")
