"""Which figures a study of optimizers has."""

import math
from collections.abc import Iterator

from fuzzymoo.studies import plots
from fuzzymoo.studies.analysis.outcomes import FrontOutcomes, Outcomes
from fuzzymoo.studies.analysis.statistics import Ranking
from fuzzymoo.studies.reporting.plot import WIDTH, Plot


def problem_plots(outcomes: Outcomes) -> Iterator[Plot]:
    """The figures of the runs on one problem."""
    if not outcomes.finished:
        return
    height = 0.9 + 0.28 * len(outcomes.optimizers)
    yield Plot(
        "convergence",
        "Convergence: the median run so far, in a band that holds the middle half of the runs.",
        (WIDTH, max(3.2, height)),
        lambda figure: plots.draw_convergence(figure.subplots(), outcomes),
    )
    yield Plot(
        "mean-convergence",
        f"The mean of the runs' best {outcomes.measure} so far, in its own units.",
        (WIDTH, max(3.2, height)),
        lambda figure: plots.draw_mean_convergence(figure.subplots(), outcomes),
    )
    yield Plot(
        "boxes",
        "Where each run ended. A box holds the middle half of the runs.",
        (WIDTH, height),
        lambda figure: plots.draw_results(figure, outcomes),
    )
    yield Plot(
        "run-times",
        "Run-time distributions: the share of runs at the target, and the time that runs took.",
        (WIDTH, max(2.8, height)),
        lambda figure: plots.draw_run_times(figure, outcomes),
    )
    if isinstance(outcomes, FrontOutcomes):
        yield Plot(
            "fronts",
            "The front of each optimizer's median run, over the reference front in grey.",
            (WIDTH, 3.8),
            lambda figure: plots.draw_fronts(figure.subplots(), outcomes),
        )


def ranking_plot(ranking: Ranking, role: str) -> Plot:
    """The critical-difference diagram."""
    caption = (
        f"Critical-difference diagram: mean ranks over the {ranking.blocks} {ranking.over}, best "
        f"on the left. A thick bar joins {role}s that Nemenyi's test can't tell apart."
    )
    lines = math.ceil(len(ranking.ranks) / 2) + 0.5 * len(ranking.groups())
    size = WIDTH, 1.0 + 0.24 * lines
    return Plot("ranks", caption, size, lambda figure: plots.draw_ranks(figure.subplots(), ranking))
