"""The plot of how the number of clusters was chosen."""

from typing import TYPE_CHECKING, Protocol

import numpy as np

from fuzzymoo.plotting.figures import ACCENT, INK

if TYPE_CHECKING:
    from matplotlib.axes import Axes


class CountCurve(Protocol):
    """What the plot reads of a `CountChoice`."""

    @property
    def index(self) -> str: ...
    @property
    def scores(self) -> dict[int, float]: ...
    @property
    def higher_is_better(self) -> bool: ...
    @property
    def best(self) -> int: ...
    @property
    def runner_up(self) -> int | None: ...
    @property
    def rule(self) -> str | None: ...


def draw_count(axes: "Axes", choice: CountCurve) -> None:
    """The index against the count, with the choice and the runner-up marked."""
    from matplotlib.ticker import MaxNLocator

    counts = sorted(choice.scores)
    scores = np.array([choice.scores[count] for count in counts])
    axes.plot(counts, np.where(np.isfinite(scores), scores, np.nan), ".-", color=INK, lw=1.2)
    for count, role, face in (choice.best, "chosen", ACCENT), (choice.runner_up, "runner-up", "w"):
        if count in choice.scores:
            label = f"{role}: {count}"
            axes.plot(count, choice.scores[count], "o", ms=8, mec=ACCENT, mfc=face, label=label)
    axes.xaxis.set_major_locator(MaxNLocator(integer=True))
    axes.yaxis.set_major_locator(MaxNLocator(5))
    axes.set_xlabel("Number of clusters")
    direction = "higher" if choice.higher_is_better else "lower"
    rule = choice.rule or f"{direction} is better"
    axes.set_ylabel(f"{choice.index}\n({rule})", size=8)
    if choice.best in choice.scores:
        axes.legend(loc="best", handletextpad=0.2)
