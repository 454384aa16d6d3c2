"""What a study shows, in plain sentences."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd

from fuzzymoo.common.wording import counted, listed, number, p_value, percent
from fuzzymoo.studies.outcomes import Outcomes
from fuzzymoo.studies.statistics import ALPHA, pairwise
from fuzzymoo.studies.study import Study

_SMALL_DIFFERENCE = 0.01
_TOO_FAR_FOR_PERCENT = 0.9
_WORSE_ACCURACY = 0.005
_MUCH_SOONER = 1.5
_ENOUGH_SEEDS = 10


def findings(study: Study) -> list[str]:
    """The main finding, then the cautions, then each problem's own if there are several."""
    verdicts = [Verdict(study, problem) for problem in study.problems]
    cautions = [*_failures(study), *(text for each in verdicts for text in each.cautions())]
    own = [text for each in verdicts for text in each.sentences()]
    if len(verdicts) == 1 or len(study.optimizers) == 1:
        return [own[0], *cautions, *own[1:]]
    return [_overall(study, verdicts), *cautions, *own]


class Verdict:
    """One problem's leaders: the best optimizer, and those that it doesn't beat."""

    def __init__(self, study: Study, problem: str) -> None:
        self.problem, self.n_seeds = problem, len(study.seeds)
        self.outcomes: Outcomes = study.outcomes[problem]
        self.summary = study.summary(problem).set_index("optimizer")
        self.tests = {frozenset((row["a"], row["b"])): row for row in pairwise(self.outcomes)}
        losses = self.outcomes.losses
        mean_ranks = pd.Series(losses.ravel()).rank().to_numpy().reshape(losses.shape).mean(axis=1)
        order = [study.optimizers[k] for k in np.lexsort([self.outcomes.median_losses, mean_ranks])]
        self.order = [name for name in order if self.summary.failed[name] < self.n_seeds]
        self.leaders = self.order[:1] + [
            name for name in self.order[1:] if self._test(name)["p_holm"] >= ALPHA
        ]

    def _test(self, rival: str) -> dict[str, Any]:
        return self.tests[frozenset((self.order[0], rival))]

    def _row(self, name: str) -> int:
        return self.outcomes.optimizers.index(name)

    def sentences(self) -> list[str]:
        return [f"On {self.problem}, {self._quality()}", *self._speed()]

    def _quality(self) -> str:
        if not self.order:
            return "every run failed."
        measure, leaders = self.outcomes.measure, self.leaders
        value = number(self.summary["median"][self.order[0]])
        if len(self.order) == 1:
            return f"{self.order[0]} reached a median {measure} of {value}."
        is_everyone = len(leaders) == len(self.outcomes.optimizers)
        who = f"the {len(leaders)} optimizers" if is_everyone else listed(leaders)
        rows = [self._row(name) for name in leaders]
        if len(leaders) == 1:
            extreme = "lowest" if self.outcomes.sign == 1 else "highest"
            said = f"{who} reaches the {extreme} {measure}, with a median of {value}."
        elif (self.outcomes.losses[rows] == self.outcomes.losses[rows[0], 0]).all():
            said = f"{who} tie: every run reached the same {measure}, {value}."
        elif len(set(self.outcomes.median_losses[rows])) == 1:
            said = f"{who} tie, with a median {measure} of {value}."
        else:
            said = self._undecided(who, value)
        beaten = [name for name in self.order if name not in leaders]
        return f"{said} {self._margin(beaten[0])}" if beaten else said

    def _undecided(self, who: str, value: str) -> str:
        medians = self.summary["median"][self.leaders]
        spread = np.ptp(medians) / (medians.abs().max() or 1)
        extent = f"lie within {percent(spread)}"
        if spread >= _TOO_FAR_FOR_PERCENT:
            extent = f"run from {number(medians.min(), 3)} to {number(medians.max(), 3)}"
        advice = " More seeds may tell them apart." if self.n_seeds < _ENOUGH_SEEDS else ""
        return (
            f"no test separates {who}. {self.order[0]} ranks best, with a median "
            f"{self.outcomes.measure} of {value}, and their medians {extent}.{advice}"
        )

    def _margin(self, rival: str) -> str:
        test, best = self._test(rival), self.order[0]
        wins = test["a12"] if test["a"] == best else 1 - test["a12"]
        share = abs(test["relative_difference"])
        evidence = f"{best} wins {percent(wins)} of pairs of runs, {_p(test['p_holm'])}"
        if np.isnan(share):
            return f"Next is {rival}, which often fails ({evidence})."
        if share == 0:
            return f"Next is {rival}, with the same median but less often ({evidence})."
        if share < _SMALL_DIFFERENCE:
            return f"The lead over {rival} is small: only {percent(share)} ({evidence})."
        behind = number(self.summary["median"][rival])
        size = f", a difference of {percent(share)}" if share < _TOO_FAR_FOR_PERCENT else ""
        return f"Next is {rival} at {behind}{size} ({evidence})."

    def _speed(self) -> Iterator[str]:
        usually_there = self.summary[self.summary.success_rate > 0.5].to_target.sort_values()
        if len(usually_there) > 1 and usually_there.iloc[1] > _MUCH_SOONER * usually_there.iloc[0]:
            (first, soonest), (second, later), *_ = usually_there.items()
            yield (
                f"{first} reaches the target on {self.problem} soonest: in a median of "
                f"{counted(round(soonest), 'evaluation')}, against {later:,.0f} for {second}."
            )

    def cautions(self) -> Iterator[str]:
        """Where a better value came with a worse clustering."""
        accuracy = self.summary.accuracy.dropna()
        if accuracy.empty:
            return
        best, truest = self.order[0], accuracy[self.order].idxmax()
        losses = self.outcomes.median_losses
        is_lower = losses[self._row(best)] < losses[self._row(truest)]
        if is_lower and accuracy[best] < accuracy[truest] - _WORSE_ACCURACY:
            better = "lower energy" if self.outcomes.sign == 1 else "higher hypervolume"
            yield (
                f"Caution: on {self.problem}, {better} came with lower accuracy. {best} has "
                f"the {better} but {accuracy[best]:.1%} accuracy, against {accuracy[truest]:.1%} "
                f"for {truest}."
            )


def _p(p: float) -> str:
    return f"p {p_value(p)}" if p < 0.001 else f"p = {p_value(p)}"


def _overall(study: Study, verdicts: list[Verdict]) -> str:
    ranking, n = study.ranking(), len(verdicts)
    assert ranking is not None
    if not any(verdict.order for verdict in verdicts):
        return "Every run failed."
    first_rank = min(ranking.ranks.values())
    firsts = [name for name, rank in ranking.ranks.items() if rank == first_rank]
    evidence = f"Friedman {_p(ranking.p)}, Kendall's W = {ranking.kendall_w:.2f}"
    if len(firsts) == len(study.optimizers):
        return f"The optimizers tie over the {n} problems: all have the same mean rank."
    top = sum(all(name in verdict.leaders for name in firsts) for verdict in verdicts)
    lead = "ranks first" if len(firsts) == 1 else "tie for first"
    said = f"{listed(firsts)} {lead} over the {n} problems, unbeaten on {top} of them."
    if ranking.p >= ALPHA:
        said = said if top == n else f"There is no clear winner. {said}"
        return f"{said} The problems are too few, or disagree too much, to generalise ({evidence})."
    behind = [
        name
        for name, rank in ranking.ranks.items()
        if rank - first_rank >= ranking.critical_difference
    ]
    clear = f"The lead is clear over {listed(behind)}" if behind else "No single lead is clear"
    return f"{said} {clear} ({evidence})."


def _failures(study: Study) -> Iterator[str]:
    failed = study.runs.dropna(subset="error")
    if len(failed):
        yield (
            f"Caution: {len(failed):,} of {len(study.runs):,} runs failed "
            f"({listed(list(failed.optimizer.unique()))}). They rank last in the tests, and are "
            "left out of the medians."
        )
