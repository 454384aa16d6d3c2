"""Putting a questionnaire's answers in order: "Strongly disagree" before "Slightly agree".

An answer is read as an adverb, which gives its strength, and a word, which gives its direction.
"""

import re
import unicodedata
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from fuzzymoo.common.wording import printable

# Only the order of these numbers is used.
_STRENGTHS = {
    "not at all": 0.1,
    "not very": 0.2,
    "slightly": 0.4,
    "a little": 0.4,
    "somewhat": 0.6,
    "tend to": 0.6,
    "almost": 0.6,
    "moderately": 0.8,
    "fairly": 0.8,
    "mostly": 0.9,
    "quite": 1.2,
    "very": 1.5,
    "strongly": 1.7,
    "extremely": 1.9,
    "completely": 1.9,
    "totally": 1.9,
}
_LADDERS = {
    "often": "never, rarely seldom, occasionally | sometimes | often frequently, usually, always",
    "period": "never, yearly | monthly | weekly, daily",
    "quality": "terrible, poor bad | fair average ok | good, excellent",
    "amount": "none, low small mild | medium moderate | high large severe",
    "ease": "difficult hard | | easy",
    "opinion": "oppose negative | | support positive",
}
"""The words below the middle, at it and above it. Words that share a step stand together."""

_ADVERB = "|".join(_STRENGTHS)
_ANSWER = re.compile(rf"(?:(?P<before>{_ADVERB}) )?(?P<word>.+?)(?: (?P<after>{_ADVERB}))?")
_MIDDLE = re.compile(r"neutral|undecided|neither .*")
_NO_ANSWER = re.compile(
    r"do(n.?t| not) know|not (applicable|sure)|prefer not .*|no (answer|opinion)"
)
_NUMBERED = re.compile(r"(?P<side><|under|less than)? ?[$€£]?(?P<number>\d[\d,]*(\.\d+)?)")
_OPPOSITES = ("dis", "un", "in", "not ")


class AnswerScale(NamedTuple):
    """Answers with an order."""

    name: str  # the same for all questions that use the scale
    scores: dict[str, float]


def spelling(answer: str) -> str:
    """An answer without its case, spacing, Unicode form and full stop, and 1 for 1.0."""
    plain = printable(unicodedata.normalize("NFKC", answer)).casefold()
    return re.sub(r"(?<=\d)\.0$|(?<=\w)\.$", "", " ".join(plain.split()))


def is_no_answer(answer: str) -> bool:
    """Whether an answer, in its plain spelling, is like "don't know"."""
    return bool(_NO_ANSWER.fullmatch(answer))


def scale_of(answers: Sequence[str]) -> AnswerScale | None:
    """The scale that all these answers, in their plain spelling, are on, if there is one."""
    if numbered := _numbered_scale(answers):
        return numbered
    parts = {each: _ANSWER.fullmatch(each) for each in answers if not _MIDDLE.fullmatch(each)}
    words = {part["word"] for part in parts.values() if part}
    if not words or not (known := _steps(words)):
        return None
    name, steps = known
    scores = dict.fromkeys(answers, 0.0)
    for answer, part in parts.items():
        assert part is not None
        step = steps[part["word"]]
        strength = _STRENGTHS.get(part["before"] or part["after"], 1.0)
        scores[answer] = step + np.sign(step) * (strength - 1)
    return AnswerScale(name, scores)


def _numbered_scale(answers: Sequence[str]) -> AnswerScale | None:
    """Like "1 - poor" or "18-24". Bare numbers that were called categories have no order."""
    scores = {}
    for answer in answers:
        found = _NUMBERED.match(answer.removeprefix("over ").removeprefix(">").strip())
        if found is None:
            return None
        nudge = -0.5 if found["side"] else 0.5 if answer.startswith(("over", ">")) else 0
        scores[answer] = float(found["number"].replace(",", "")) + nudge
    if all(map(str.isdecimal, answers)) or len(set(scores.values())) < len(scores):
        return None
    return AnswerScale(" | ".join(sorted(answers)), scores)


def _steps(words: set[str]) -> tuple[str, dict[str, int]] | None:
    """A scale's name, and each word's steps from its middle."""
    for name, ladder in _LADDERS.items():
        below, middle, above = (part.split(",") for part in ladder.split("|"))
        steps = {
            word: step
            for step, rung in enumerate([*below, *middle, *above], start=-len(below))
            for word in rung.split()
        }
        if words <= steps.keys():
            return name, steps
    shortest = min(words, key=len)
    root = "agree" if shortest == "disagree" else shortest  # Perhaps nobody agreed.
    steps = {root: 1} | {prefix + root: -1 for prefix in _OPPOSITES}
    return (root, steps) if words <= steps.keys() else None
