"""Write an optimizer, and compare it with two others. Writes report.html."""

import numpy as np
from pymoo.core.algorithm import Algorithm
from pymoo.core.population import Population
from skimage import data

import fuzzymoo as fm
from fuzzymoo.studies import image_case


class HillClimber(Algorithm):
    """Try some neighbours of the best solution. Reach further after a success, less otherwise."""

    def __init__(self, neighbours=10, reach=0.2, **kwargs):
        super().__init__(**kwargs)
        self.neighbours = neighbours
        self.reach = reach

    def _initialize_infill(self):
        shape = self.neighbours, self.problem.n_var
        return Population.new(X=self.random_state.uniform(*self.problem.bounds(), shape))

    def _infill(self):
        low, high = self.problem.bounds()
        steps = self.random_state.normal(0, self.reach, (self.neighbours, self.problem.n_var))
        return Population.new(X=np.clip(self.opt[0].X + steps * (high - low), low, high))

    def _advance(self, infills, **kwargs):
        self.reach *= 1.3 if infills.get("F").min() < self.opt[0].f else 0.7
        self.pop = Population.merge(self.opt, infills)  # pymoo takes the best of these as `opt`.


if __name__ == "__main__":
    problems = {"camera": image_case(data.camera(), n_clusters=4)}
    study = fm.compare(problems, [HillClimber(), "lion:pop_size=20", "random"], seeds=8, budget=500)
    print(*study.findings(), sep="\n")
    study.report("report.html")
