"""The table that papers print: a row for each problem, and each rival tested against a control."""

import re
from collections.abc import Callable, Iterator

import numpy as np
import pandas as pd

from fuzzymoo.clustering.specs import unknown_name
from fuzzymoo.studies.analysis.outcomes import ROUNDING, ScoreSample
from fuzzymoo.studies.analysis.results import Results
from fuzzymoo.studies.analysis.statistics import ALPHA, pairwise
from fuzzymoo.studies.export.cells import MISSING, Cell, Sheet
from fuzzymoo.studies.scores import LOWER, Score

_SIGNS = {"better": "+", "same": "=", "worse": "-"}
STATISTICS: dict[str, Callable[[np.ndarray], float]] = {"mean": np.mean, "median": np.median}
_SPREADS = {"mean": ("std", "standard deviation"), "median": ("iqr", "interquartile range")}
_FAILED = "\N{DAGGER}"


class PaperTable:
    """One score of a study. `Study.table` explains the arguments."""

    def __init__(
        self, results: Results, control: str | None, score: str = "best", statistic: str = "mean"
    ) -> None:
        self.control = results.optimizers[0] if control is None else control
        if self.control not in results.optimizers:
            raise unknown_name("control", control, results.optimizers)
        if statistic not in STATISTICS:
            raise unknown_name("statistic", statistic, STATISTICS)
        self.results = results
        self.score = score
        self.statistic = statistic
        self.samples = results.samples(score)
        rows = [row for problem in self.samples for row in self._rows(problem)]
        if not rows:
            raise ValueError(f"no run has the score {score}")
        self.numbers = pd.DataFrame(rows)
        """A row for each cell of the table, with every digit."""

    def _rows(self, problem: str) -> Iterator[dict[str, object]]:
        sample = self.samples[problem]
        rivals = [name for name in sample.values if name != self.control]
        pairs = [(name, self.control) for name in rivals if self.control in sample.values]
        tests = {pair.a: pair for pair in pairwise(sample, pairs)}
        # A failed run makes its entrant's mean loss infinite, so failing earns no bold.
        losses = sample.typical_losses(STATISTICS[self.statistic])
        for name, values in sample.values.items():
            finished = pd.Series(sample.finished(name))
            test = tests.get(name)
            verdict = None
            if test is not None:
                verdict = "better" if test.a12 > 0.5 else "worse"
                verdict = verdict if test.p_holm < ALPHA else "same"
            yield {
                "problem": problem,
                self.results.role: name,
                "runs": len(values),
                "failed": len(values) - len(finished),
                "mean": finished.mean(),
                "std": finished.std(),
                "median": finished.median(),
                "iqr": finished.quantile(0.75) - finished.quantile(0.25),
                "is_best": losses[name] == min(losses.values()) < np.inf,
                "p": test.p if test else np.nan,
                "p_holm": test.p_holm if test else np.nan,
                "against_control": verdict,
            }

    def sheet(self) -> Sheet:
        """The table as it is printed, with the control in the last column."""
        role = self.results.role
        present = set(self.numbers[role])
        names = [name for name in self.results.optimizers if name in present]
        names.sort(key=lambda name: name == self.control)
        rows = []
        for problem, own in self.numbers.groupby("problem", sort=False):
            cells = self._cells(self.samples[problem], own.set_index(role))
            rows.append([Cell(problem), *(cells.get(name, Cell(MISSING)) for name in names)])
        totals = list(self._totals(names))
        head = ["Problem", *names]
        return Sheet(head, rows, [False, *(True for _ in names)], totals, self._note())

    def _cells(self, sample: ScoreSample, numbers: pd.DataFrame) -> dict[str, Cell]:
        digits = sample.digits(STATISTICS[self.statistic])
        cells = {}
        for name, row in numbers.iterrows():
            text = _rounded(row[self.statistic], sample.score, digits)
            if not np.isnan(spread := row[_SPREADS[self.statistic][0]]):
                spread = 0.0 if spread < ROUNDING * abs(row[self.statistic]) else spread
                text += f" ({_rounded(spread, sample.score, 2)})"
            marks = _FAILED * (row.failed > 0) + _SIGNS.get(row.against_control, "")
            cells[str(name)] = Cell(text, row.is_best, marks)
        return cells

    def _totals(self, names: list[str]) -> Iterator[list[Cell]]:
        groups = self.numbers.groupby(self.results.role)
        score = next(iter(self.samples.values())).score
        is_one_score = len({each.score for each in self.samples.values()}) == 1
        is_whole = len(self.numbers) == len(names) * len(self.samples)
        if len(self.samples) > 1 and score.decimals and is_one_score and is_whole:
            means = groups[self.statistic].agg(lambda each: each.mean(skipna=False))
            yield [Cell("Mean"), *(Cell(_rounded(means[name], score, 0)) for name in names)]
        if len(self.samples) > 1 and (ranking := self.results.ranking(self.score)):
            ranks = [ranking.ranks[name] for name in names]
            yield [Cell("Mean rank"), *(Cell(f"{r:.2f}", r == min(ranks)) for r in ranks)]
        if len(names) > 1:
            verdicts = groups.against_control.agg(list)
            counts = {
                name: "/".join(str(verdicts[name].count(each)) for each in _SIGNS)
                for name in names
                if name != self.control
            }
            yield [Cell("+/=/-"), *(Cell(counts.get(name, "")) for name in names)]

    def _note(self) -> str:
        scores = dict.fromkeys(each.score for each in self.samples.values())
        measures = " or ".join(
            f"{each.title} ({'lower' if each.sign == LOWER else 'higher'} is better)"
            for each in scores
        )
        least, most = self.numbers.runs.min(), self.numbers.runs.max()
        runs = f"{least} to {most} runs" if least < most else f"{most} run{'s' * int(most > 1)}"
        note = (
            f"{self.statistic.capitalize()} {measures} over {runs}, with the "
            f"{_SPREADS[self.statistic][1]} in brackets and the best in bold. + is better than "
            f"{self.control}, - is worse, and = is not significantly different (two-sided "
            f"Mann-Whitney tests at {ALPHA:.0%}, with Holm's correction along each row)."
        )
        if len(self.samples) > 1 and self.results.ranking(self.score):
            note += " Ranks are those of the medians."
        if any(map(_has_near_ties, self.samples.values())):
            note += " Values that differ only by the precision of convergence are tested as equal."
        failed = f" {_FAILED} Some runs failed: they rank last, and are left out of the figures."
        return note + failed * bool(self.numbers.failed.any())


def _has_near_ties(sample: ScoreSample) -> bool:
    """Whether any values differ by more than rounding, and yet count as equal."""
    raw = np.concatenate(list(sample.raw_losses.values()))
    levelled = np.concatenate(list(sample.losses.values()))
    return bool((raw - levelled > ROUNDING * abs(raw)).any())


def _rounded(value: float, score: Score, digits: int) -> str:
    if np.isnan(value):
        return MISSING
    if score.decimals is not None:
        return f"{value:.{score.decimals}f}"
    text = f"{value:#.{digits}g}".removesuffix(".") if value else "0"
    return re.sub(r"e\+?(-?)0*", r"e\1", text)  # 1.5e8 for 1.5e+08: a page is narrow.
