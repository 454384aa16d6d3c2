"""What a study shows, in plain sentences."""

import textwrap
from collections.abc import Callable, Iterator

import numpy as np
from scipy import stats

from fuzzymoo.common.wording import counted, list_some, listed, number, p_value, percent
from fuzzymoo.studies.analysis.results import Results
from fuzzymoo.studies.analysis.statistics import ALPHA, Pair, pairwise
from fuzzymoo.studies.execution.runs import Run
from fuzzymoo.studies.scores import LABEL_SCORES, LOWER

CAUTION = "Caution: "

# All chosen. They decide the wording, and no test.
_SMALL_DIFFERENCE = 0.01  # A share of the larger median.
_TOO_FAR_FOR_PERCENT = 0.9  # From this share, the difference itself says more.
_WORSE_ACCURACY = 0.005  # A smaller loss of accuracy earns no caution.
_MUCH_SOONER = 1.5  # A ratio of evaluations to the target.
_ENOUGH_SEEDS = 10
_MOST_NAMED = 5
_LONGEST_ERROR = 160  # Characters.
_STARTS = {
    "random": "at random",
    "k-means++": "from k-means++",
    "given": "from given centres",
    "own": "from a sampling of their own",
}


def findings(study: Results) -> list[str]:
    """The main finding with its conditions, then the cautions, then the rest."""
    verdicts = [Verdict(study, problem) for problem in study.problems]
    own = [text for each in verdicts for text in each.sentences()]
    main = own.pop(0) if len(verdicts) == 1 or len(study.optimizers) == 1 else None
    main = " ".join([main or _overall(study, verdicts), *_conditions(study)])
    cautions = [*_cautions(study), *(text for each in verdicts for text in each.cautions())]
    return [main, *(CAUTION + text for text in cautions), *_sweeps(study), *own]


class Verdict:
    """One problem's leaders: the best entrant, and those that it doesn't beat."""

    def __init__(self, study: Results, problem: str) -> None:
        self.problem = problem
        self.role = study.role
        self.outcomes = study.outcomes[problem]
        self.sample = sample = self.outcomes.sample()
        self.summary = study.summary(problem).set_index(study.role)
        self.tests = {frozenset((pair.a, pair.b)): pair for pair in pairwise(sample)}
        pooled = np.concatenate(list(sample.losses.values()))
        rank_of = dict(zip(pooled.tolist(), stats.rankdata(pooled), strict=True))
        self.order = sorted(
            (name for name in sample.values if len(sample.finished(name))),
            key=lambda name: (
                np.mean([rank_of[loss] for loss in sample.losses[name].tolist()]),
                sample.median_losses[name],
            ),
        )
        unbeaten = [name for name in self.order[1:] if self._test(name).better != self.order[0]]
        self.leaders = self.order[:1] + unbeaten

    def _test(self, rival: str) -> Pair:
        return self.tests[frozenset((self.order[0], rival))]

    def is_unbeaten(self, name: str) -> bool:
        """Whether it has a result, and no other entrant is significantly better."""
        tests = (test for pair, test in self.tests.items() if name in pair)
        return name in self.order and all(test.better in (name, "tie", "unclear") for test in tests)

    def _median(self, name: str) -> str:
        decimals = self.sample.score.decimals
        median = self.sample.median(name)
        return (
            f"{median:.{decimals}f}" if decimals else number(median, max(6, self.sample.digits()))
        )

    def sentences(self) -> list[str]:
        """Who is best, and who is quickest."""
        return [f"On {self.problem}, {self._quality()}", *self._speed()]

    def _quality(self) -> str:
        if not self.order:
            return "every run failed."
        if self.outcomes.facts.measure == "hypervolume" and self.outcomes.best == 0:
            return self._without_hypervolume()
        measure = self.outcomes.measure
        leaders = self.leaders
        value = self._median(self.order[0])
        if len(self.order) == 1:
            return f"{self.order[0]} reached a median {measure} of {value}."
        if len(leaders) == 1:
            extreme = "lowest" if self.outcomes.sign == LOWER else "highest"
            said = f"{leaders[0]} reaches the {extreme} {measure}, with a median of {value}."
        elif all(self.sample.median_losses[name] == np.inf for name in leaders):
            said = f"no test separates {self._who()}, and half or more of their runs failed."
        elif len({loss for name in leaders for loss in self.sample.losses[name]}) == 1:
            said = f"{self._who()} tie: every run reached the same {measure}, {value}."
        elif len({self.sample.median_losses[name] for name in leaders}) == 1:
            said = f"{self._who()} tie, with a median {measure} of {value}."
        else:
            said = self._undecided()
        beaten = [name for name in self.order if name not in leaders]
        return f"{said} {self._margin(beaten[0])}" if beaten else said

    def _who(self) -> str:
        everyone = f"the {len(self.outcomes.optimizers)} {self.role}s"
        if len(self.leaders) == len(self.outcomes.optimizers):
            return everyone
        is_many = len(self.leaders) > _MOST_NAMED
        return f"{len(self.leaders)} of {everyone}" if is_many else listed(self.leaders)

    def _unseparated(self) -> str:
        """The first beats none of the other leaders, but one of those may beat another."""
        first, *others = self.leaders
        tests = (test for pair, test in self.tests.items() if pair <= set(others))
        is_any_apart = any(test.p_holm < ALPHA for test in tests)
        return f"{first} from {_some(others)}" if is_any_apart else self._who()

    def _without_hypervolume(self) -> str:
        distance = number(self.summary.igd_plus[self.order[0]], 3)
        said = (
            "no run came near the front: every hypervolume is 0. By IGD+, "
            f"{self.order[0]} ranks best, with a median of {distance}"
        )
        has_rivals = len(self.leaders) > 1
        return f"{said}, but no test separates {self._unseparated()}." if has_rivals else f"{said}."

    def _undecided(self) -> str:
        medians = self.summary["median"][self.leaders]
        share = np.ptp(medians) / (medians.abs().max() or 1)
        is_share = self.outcomes.has_true_zero and share < _TOO_FAR_FOR_PERCENT
        extent = percent(share) if is_share else number(np.ptp(medians), 3)
        n_runs = min(len(self.sample.values[name]) for name in self.leaders)
        advice = " More seeds may tell them apart." if n_runs < _ENOUGH_SEEDS else ""
        return (
            f"no test separates {self._unseparated()}. {self.order[0]} ranks best, with a median "
            f"{self.outcomes.measure} of {self._median(self.order[0])}, and their medians lie "
            f"within {extent}.{advice}"
        )

    def _margin(self, rival: str) -> str:
        test = self._test(rival)
        best = self.order[0]
        wins = test.a12 if test.a == best else 1 - test.a12
        share = abs(test.relative_difference)
        evidence = f"{best} wins {percent(wins)} of pairs of runs, {_p(test.p_holm)}"
        if all(len(set(self.sample.losses[name])) == 1 for name in (best, rival)):
            evidence = "alike under every seed"  # Repeats of one result make p no evidence.
        if np.isnan(share):
            return f"Next is {rival}, which often fails ({evidence})."
        if share == 0:
            return f"Next is {rival}, with the same median but less often ({evidence})."
        if self.outcomes.has_true_zero and share < _SMALL_DIFFERENCE:
            return f"The lead over {rival} is small: only {percent(share)} ({evidence})."
        is_share = self.outcomes.has_true_zero and share < _TOO_FAR_FOR_PERCENT
        size = percent(share) if is_share else number(abs(test.difference), 3)
        return f"Next is {rival} at {self._median(rival)}, a difference of {size} ({evidence})."

    def _speed(self) -> Iterator[str]:
        if self.role == "method":
            return
        usually_there = self.summary[self.summary.success_rate > 0.5].to_target.sort_values()
        if len(usually_there) > 1 and usually_there.iloc[1] > _MUCH_SOONER * usually_there.iloc[0]:
            (first, soonest), (second, later), *_ = usually_there.items()
            yield (
                f"{first} reaches the target on {self.problem} soonest: in a median of "
                f"{counted(round(soonest), 'evaluation')}, against {later:,.0f} for {second}."
            )

    def cautions(self) -> Iterator[str]:
        """Where a better value came with a worse clustering."""
        if self.outcomes.facts.measure in LABEL_SCORES or not self.order:
            return
        accuracy = self.summary.accuracy[self.order].dropna()
        if (best := self.order[0]) not in accuracy:
            return
        truest = accuracy.idxmax()
        is_lower = self.sample.median_losses[best] < self.sample.median_losses[truest]
        if is_lower and accuracy[best] < accuracy[truest] - _WORSE_ACCURACY:
            direction = "lower" if self.outcomes.sign == LOWER else "higher"
            better = f"{direction} {self.outcomes.measure}"
            yield (
                f"on {self.problem}, {better} came with lower accuracy. {best} has the {better} "
                f"but {accuracy[best]:.1%} accuracy, against {accuracy[truest]:.1%} for {truest}."
            )


def _p(p: float) -> str:
    return f"p {p_value(p)}" if p < 0.001 else f"p = {p_value(p)}"


def _some(names: list[str]) -> str:
    return listed(names) if len(names) <= _MOST_NAMED + 1 else list_some(names, _MOST_NAMED)


def _overall(study: Results, verdicts: list[Verdict]) -> str:
    if not any(verdict.order for verdict in verdicts):
        return "Every run failed."
    if (ranking := study.ranking()) is None:
        return f"Too few problems have runs of every {study.role} to rank them overall."
    ranked = [each for each in verdicts if len(each.sample.values) == len(study.optimizers)]
    n = len(ranked)
    first_rank = min(ranking.ranks.values())
    firsts = [name for name, rank in ranking.ranks.items() if rank == first_rank]
    if len(firsts) == len(study.optimizers):
        return f"The {study.role}s tie over the {n} problems: all have the same mean rank."
    top = sum(all(map(verdict.is_unbeaten, firsts)) for verdict in ranked)
    measures = dict.fromkeys(each.outcomes.measure for each in verdicts)
    by = f" by {' or '.join(measures)}" if study.role == "method" else ""
    lead = "ranks first" if len(firsts) == 1 else "tie for first"
    said = f"{_some(firsts)} {lead}{by} over the {n} problems"
    # With one run a side no test beats anyone, so being unbeaten would say nothing.
    said += f", unbeaten on {top} of them." if _can_be_significant(study) else "."
    evidence = f"Friedman {_p(ranking.p)}, Kendall's W = {ranking.kendall_w:.2f}"
    if ranking.over == "inputs":
        evidence += f", with the noises of each of the {ranking.blocks} inputs counted as one"
    if ranking.p >= ALPHA:
        is_unbeaten = top == n and _can_be_significant(study)
        said = said if is_unbeaten else f"There is no clear winner. {said}"
        doubt = f"The {ranking.over} are too few, or disagree too much, to generalise"
        return f"{said} {doubt} ({evidence})."
    reach = first_rank + ranking.critical_difference
    behind = [name for name, rank in ranking.ranks.items() if rank >= reach]
    clear = f"The lead is clear over {_some(behind)}" if behind else "No single lead is clear"
    return f"{said} {clear} ({evidence})."


def _can_be_significant(study: Results) -> bool:
    """Whether the seeds are enough for one entrant's runs, all the better, to win a test."""
    n_pairs = len(study.optimizers) * (len(study.optimizers) - 1) / 2
    better = np.arange(len(study.seeds))
    return bool(n_pairs * stats.mannwhitneyu(better, better + len(better)).pvalue < ALPHA)


def _by_trait(study: Results, trait: Callable[[Run], object]) -> dict[object, list[str]]:
    """The entrants with each value of a trait, on the problems where they differ in it."""
    groups: dict[object, dict[str, None]] = {}
    for outcomes in study.outcomes.values():
        own = [(trait(run), name) for name, row in outcomes.runs.items() for run in row.values()]
        own = [(value, name) for value, name in own if value is not None]
        if len({value for value, _ in own}) > 1:
            for value, name in own:
                groups.setdefault(value, {})[name] = None
    return {value: list(names) for value, names in groups.items()}


def _conditions(study: Results) -> Iterator[str]:
    """Whatever besides the search itself may have decided the result."""
    if starts := _by_trait(study, lambda run: run.start):
        ways = [f"{_some(names)} {_STARTS[str(start)]}" for start, names in starts.items()]
        yield f"They did not start alike: {'; '.join(ways)}."
    if sorts := _by_trait(study, lambda run: run.sort):
        yield f"Centres were sorted for {_some(sorts[True])}, and not for {_some(sorts[False])}."
    if scaled := [name for name, facts in study.design.problems.items() if facts.scaled]:
        yield f"The columns of {_some(scaled)} were scaled."


def _sweeps(study: Results) -> Iterator[str]:
    ranking = study.ranking() if study.sweeps else None
    for sweep in study.sweeps:
        if ranking and len(sweep.members) > 2:
            ranks = {name: ranking.ranks[name] for name in sweep.members}
            best = [name for name, rank in ranks.items() if rank == min(ranks.values())]
            reach = ranks[best[0]] + ranking.critical_difference
            behind = sum(rank >= reach for rank in ranks.values()) if ranking.p < ALPHA else 0
            yield (
                f"In the sweep of {sweep.family} over {listed(sweep.parameters)}, the best mean "
                f"rank goes to {_some(best)}. That is clearly ahead of {behind or 'none'} of the "
                f"{len(ranks)} settings."
            )


def _alike(study: Results) -> list[list[str]]:
    """The optimizers of one family whose curves are identical, run for run."""
    curves: dict[str, list[object]] = {}
    for task, run in sorted(study.by_task.items()):
        if len(run.at):
            curve = run.at.tobytes(), run.values.tobytes(), run.evaluations
            curves.setdefault(task.optimizer, []).append((task.problem, task.seed, hash(curve)))
    groups: dict[object, list[str]] = {}
    for name, facts in study.design.entrants.items():
        if name in curves:
            groups.setdefault((facts.family, *curves[name]), []).append(name)
    return [names for names in groups.values() if len(names) > 1]


def _cautions(study: Results) -> Iterator[str]:
    runs = study.by_task

    def those(has: Callable[[Run], object]) -> str:
        names = list(dict.fromkeys(task.optimizer for task, run in runs.items() if has(run)))
        return _some(names) if names else ""

    if failed := those(lambda run: run.error):
        yield (
            f"{study.runs.error.count():,} of {len(runs):,} runs failed ({failed}). They rank "
            "last in the tests, and are left out of the medians. The first error was: "
            f"{textwrap.shorten(study.runs.error.dropna().iloc[0], _LONGEST_ERROR)}"
        )
    if strayed := those(lambda run: run.outside):
        yield f"{strayed} evaluated points outside the bounds. They were charged, and can't win."
    for names in _alike(study):
        yield (
            f"{_some(names)} made the very same runs, so no setting in which they differ had any "
            "effect. Check its spelling: pymoo drops a keyword that it doesn't know."
        )
    if joined := those(lambda run: run.source):
        yield f"the results of {joined} came from elsewhere, so their conditions were not checked."
    is_old = those(lambda run: not (run.error or run.source or run.start))
    if is_old and study.role == "optimizer":
        yield (
            "these runs are from a store of format 1, which doesn't record starts or sorting. "
            "Then, lion sorted its centres, and alternating and swap started from k-means++."
        )
    if any(facts.measure == "psnr" for facts in study.design.problems.values()):
        yield "PSNR rises with the number of clusters, and says nothing of what is true."
    counts = [
        len(each.runs.get(n, ())) for each in study.outcomes.values() for n in study.optimizers
    ]
    if min(counts) < max(counts):
        yield f"the numbers of runs are uneven: from {min(counts)} to {max(counts)} on a problem."
