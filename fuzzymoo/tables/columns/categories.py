"""Columns of categories: finding their levels, and numbering each cell by its level."""

from collections import Counter
from collections.abc import Mapping, Sequence
from itertools import chain

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from fuzzymoo.tables.columns.answer_scales import AnswerScale, is_no_answer, scale_of, spelling
from fuzzymoo.tables.columns.preparation import Categories
from fuzzymoo.tables.io.cells import as_text, is_empty, sample
from fuzzymoo.tables.io.notation import is_missing

MAX_LEVELS = 200
UNTICKED = "(empty)"
QUESTIONS_TO_A_NUMBER = 2  # Chosen: with fewer, the groups are as likely to lie in the numbers.
_MOST_USUAL_LEVELS = 20  # in a column that nobody named
_FEWEST_SHARING = 3  # Chosen: two columns may share their levels as origin and destination do.


def has_few_levels(cells: pd.Series) -> bool:
    """Whether a column is a category by its looks: a few levels, most of them on several rows."""
    if sample_levels(cells) > 2 * _MOST_USUAL_LEVELS:
        return False
    levels = len(_levels(cells))
    return 2 <= levels <= min(_MOST_USUAL_LEVELS, len(cells) / 2)


def questionnaire(columns: Mapping[str, pd.Series], n_numeric: int) -> list[str]:
    """The questions, if they are most of what a table with `n_numeric` columns of numbers holds.

    Questions share their answers, and the answers go together. So do a few flags, or the countries
    of three addresses, which only describe a row: hence the margin over the numbers.
    """
    if len(columns) < max(_FEWEST_SHARING, n_numeric):
        return []
    found = find_categories(
        {name: each for name, each in columns.items() if has_few_levels(each) or _are_ticks(each)}
    )
    answers = {
        name: {UNTICKED} if UNTICKED in each.levels else set(map(spelling, each.levels))
        for name, each in found.items()
    }
    uses = Counter(chain.from_iterable(answers.values()))
    names = [
        name
        for name, own in answers.items()
        if 2 * sum(uses[answer] >= _FEWEST_SHARING for answer in own) > len(own)
    ]
    n_on_scales = sum(found[name].ordered for name in names)
    worth = max(n_on_scales, len(names) / QUESTIONS_TO_A_NUMBER)  # in columns of numbers
    if len(names) < _FEWEST_SHARING or worth <= n_numeric + 1:
        return []
    numbers = np.array([level_numbers(columns[name], found[name])[0] for name in names])
    return names if are_correlated(numbers) else []


def _are_ticks(cells: pd.Series) -> bool:
    """A box that is ticked or left empty: one level, such as x or the option's own words."""
    return sample_levels(cells) <= 3 and len(_levels(cells)) == 1 and any(is_empty(cells))


def are_correlated(answers: np.ndarray) -> bool:
    """Whether (questions, rows) go together. If not, (n - 1) r² over all pairs is a chi-square."""
    n_questions, n_rows = answers.shape
    centred = np.nan_to_num(answers - np.nanmean(answers, axis=1, keepdims=True))
    unit = centred / np.linalg.norm(centred, axis=1, keepdims=True).clip(1e-9)
    gram = unit @ unit.T if n_questions < n_rows else unit.T @ unit  # Their squares sum alike.
    statistic = (n_rows - 1) * (np.sum(gram**2) - np.trace(gram)) / 2
    return is_significant(statistic, n_questions * (n_questions - 1) / 2)


def is_significant(chi_square: float, degrees: float) -> bool:
    """Whether its p-value is under 0.001."""
    from scipy.special import chdtrc

    return bool(chdtrc(degrees, chi_square) < 0.001)


def sample_levels(cells: pd.Series) -> int:
    """How many different cells a sample of the column has."""
    return pc.count_distinct(as_text(sample(cells, 200))).as_py()


def find_categories(
    columns: Mapping[str, pd.Series], orders: Sequence[Sequence[str]] = ()
) -> dict[str, Categories]:
    """Each column's levels, in order if `orders`, its type or its words give one."""
    found: dict[str, Categories] = {}
    scales: dict[str, dict[str, float]] = {}  # Questions on one scale share all its answers.
    scale_names: dict[str, str] = {}
    spelt: dict[str, str] = {}
    for name, cells in sorted(columns.items()):
        levels = _levels(cells)
        if len(levels) > MAX_LEVELS:
            raise ValueError(
                f"the column {name!r} has {len(levels):,} different values, too many for "
                f"categories: the limit is {MAX_LEVELS}"
            )
        if len(levels) == 1 and _are_ticks(cells):
            found[name] = Categories((UNTICKED, *levels.values()))
            continue
        found[name] = Categories(tuple(levels.values()))
        answers = [level for level in levels if not is_no_answer(level)]
        given = (order for order in orders if set(answers) <= set(map(spelling, order)))
        if order := next(given, None) or _declared_order(cells):
            found[name] = Categories(tuple(order), ordered=True)
        elif scale := scale_of(answers) or _scale_without_slips(answers, cells):
            scale_names[name] = scale.name
            scales.setdefault(scale.name, {}).update(scale.scores)
            spelt = levels | spelt
    for name, scale_name in scale_names.items():
        scores = scales[scale_name]
        if len(scores) > 2:
            in_order = sorted(scores, key=lambda answer: (scores[answer], answer))
            found[name] = Categories(tuple(spelt[answer] for answer in in_order), ordered=True)
    for order in orders:
        if not any(each.levels == tuple(order) for each in found.values()):
            raise ValueError(
                f"no column of categories has only the answers {', '.join(order)}: list all of "
                "its answers in the order, and name the column in --categories"
            )
    return {name: found[name] for name in columns}


def unordered_categories(cells: pd.Series) -> Categories:
    """A column's levels, in the order of the alphabet."""
    return Categories(tuple(_levels(cells).values()))


def level_numbers(cells: pd.Series, categories: Categories) -> tuple[np.ndarray, list[str]]:
    """Each cell's level, from 1, or NaN if it has none; and the answers that are no level."""
    encoded = pc.dictionary_encode(pc.fill_null(as_text(cells), ""))
    written = encoded.dictionary.to_pylist()
    numbers: dict[str, float] = {
        spelling(level): number for number, level in enumerate(categories.levels, start=1)
    }
    numbers[""] = numbers.get(UNTICKED, np.nan)
    lookup = pa.array([numbers.get(spelling(each)) for each in written], pa.float64())
    unknown = [each for each in written if spelling(each) not in numbers and not _is_blank(each)]
    return lookup.take(encoded.indices).to_numpy(zero_copy_only=False), sorted(unknown)


def _levels(cells: pd.Series) -> dict[str, str]:
    """From each level's plain spelling to one that the column uses."""
    written = sorted(pc.unique(as_text(cells)).drop_null().to_pylist(), reverse=True)
    levels = {spelling(each): each.strip() for each in written if not _is_blank(each)}
    return dict(sorted(levels.items()))


def _scale_without_slips(answers: Sequence[str], cells: pd.Series) -> AnswerScale | None:
    """An answer or two that only one row has, such as a typo, don't undo a scale."""
    counts: Counter[str] = Counter()
    for each in pc.value_counts(as_text(cells).drop_null()).to_pylist():
        counts[spelling(each["values"])] += each["counts"]
    usual = [answer for answer in answers if counts[answer] > 1]
    return scale_of(usual) if len(usual) >= max(3, len(answers) - 2) else None


def _is_blank(cell: str) -> bool:
    return is_missing(cell) and spelling(cell) != "none"  # Among words, None is an answer.


def _declared_order(cells: pd.Series) -> list[str] | None:
    if isinstance(cells.dtype, pd.CategoricalDtype):
        return list(map(str, cells.cat.categories)) if cells.cat.ordered else None
    if isinstance(cells.dtype, pd.ArrowDtype):
        kind = cells.dtype.pyarrow_dtype
        if pa.types.is_dictionary(kind) and kind.ordered:
            stored = pa.chunked_array(pa.array(cells)).unify_dictionaries()
            return list(map(str, stored.chunk(0).dictionary.to_pylist()))
    return None
