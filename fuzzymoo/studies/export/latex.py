"""A table as LaTeX that fits the page of the `article` class, and needs only `booktabs`.

A table that is too large is set smaller, then has its cells wrapped, and at last is split into
parts. Its size is worked out here, since scaling it in LaTeX could make it unreadable.
"""

import itertools
import re
import unicodedata
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache

from fuzzymoo.common.wording import printable
from fuzzymoo.studies.export.cells import Cell, Sheet

SIGNATURE = "% Written by fuzzymoo."

# In points: the text block of a 10-point article, less room for a caption.
_PAGE_WIDTH = 345
_PAGE_HEIGHT = 490
_PADDING = 3
_LEADING = 1.2
_RULE = 5.5  # A booktabs rule with the space around it.
# How much wider Computer Modern is, for its size, than at 10 points.
_STRETCH = {10: 1.0, 9: 1.03, 8: 1.065, 7: 1.14}
_BOLD_STRETCH = 1.16
# Upper bounds on Computer Modern's widths, in ems.
_WIDTHS = {
    **dict.fromkeys(".,:;!'|[]il", 0.28),
    **dict.fromkeys(" fjtrs()I-", 0.4),
    **dict.fromkeys("0123456789aceogz/*$?\N{EN DASH}\N{DAGGER}", 0.5),
    **dict.fromkeys("bdhknpquvxyJS", 0.56),
    **dict.fromkeys("ABCDEFGHKLNOPQRTUVXYZw+=<>_&@\N{MINUS SIGN}", 0.79),
    **dict.fromkeys("m%#", 0.84),
}
_WIDEST = 1.03
# Letters to a line of a heading, of a name and of numbers, from no wrapping to the most that is
# tried. Numbers wrap in every row or in none, so that each deviation stands under its mean.
_ANY = 999
_WRAPS = [(head, name, _ANY) for head, name in [(_ANY, _ANY), (18, _ANY), (8, _ANY), (8, 28)]]
_WRAPS += [(18, 28, 1), (8, 28, 1), (8, 18, 1), (8, 12, 1)]
_BREAKS = re.compile(
    r"(?<=[ :])(?<!< )|(?<=[a-z]/)|(?<=,)(?!\d)|(?<=[a-z]\+)(?!\d)|(?<=[a-z]{2}-)(?!\d)"
)
_LONGEST_WORD = 24
_CACHED_CELLS = 2**14  # Each size of type lays out the same cells again.

_ESCAPES = {
    **{mark: f"\\{mark}" for mark in "&%$#_{}"},
    **{mark: f"{{{mark}}}" for mark in "[]*"},  # After a line break, these would be its options.
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    '"': r'\texttt{"}',
    "`": r"\textasciigrave{}",
    "≤": r"$\leq$",
    "≥": r"$\geq$",
    "\N{EN DASH}": "--",
    "\N{MINUS SIGN}": "$-$",
    "\N{DAGGER}": r"$\dagger$",
    **{
        letter: f"$\\{unicodedata.name(letter).split()[-1].lower().replace('lamda', 'lambda')}$"
        for letter in "αβγδεζηθικλμνξπρστυφχψω"
    },
    **{
        letter: f"$\\{unicodedata.name(letter).split()[-1].title().replace('Lamda', 'Lambda')}$"
        for letter in "ΓΔΘΛΞΠΣΦΨΩ"
    },
}
_BEYOND_LATIN = re.compile("[^\u0000-\u017f\u2010-\u2026]")  # And beyond usual punctuation.
_MINUS = re.compile(r"(?<![\w-])-(?![A-Za-z-])")  # A hyphen that joins no words.


def as_latex(sheet: Sheet) -> str:
    """One `tabular`, or several if one would not fit the page."""
    sheet, sections = _in_sections(sheet)
    layouts = [_Layout(sheet, sections, size, wrap) for wrap in _WRAPS for size in _STRETCH]
    layout = min(layouts, key=_Layout.awkwardness)
    tabulars = [layout.tabular(columns, rows) for columns in layout.bands for rows in layout.pages]
    comments = [f"{SIGNATURE} It needs \\usepackage{{booktabs}}."]
    if sheet.note:
        comments.append(f"% For the caption: {_escaped(sheet.note)}")
    if _BEYOND_LATIN.search("".join(tabulars)):
        comments.append("% Some names are not in Latin letters: use XeLaTeX, with a font for them.")
    if layout.is_long:
        comments.append("% It is longer than a page: \\input it outside any table environment.")
    opening = (
        rf"{{\fontsize{{{layout.size}}}{{{_LEADING * layout.size:g}}}\selectfont"
        rf"\setlength{{\tabcolsep}}{{{_PADDING}pt}}%"
    )
    return "\n".join([*comments, opening, "\n\\par\\medskip\n".join(tabulars), r"\par}", ""])


def _in_sections(sheet: Sheet) -> tuple[Sheet, list[str]]:
    """A first column that repeats down the rows becomes headings between them."""
    firsts = [row[0].text for row in sheet.rows]
    n_sections = len(list(itertools.groupby(firsts)))
    if any(sheet.is_numeric[:2]) or len(sheet.head) < 3 or 2 * n_sections > len(firsts):
        return sheet, [""] * len(firsts)
    rows = [row[1:] for row in sheet.rows]
    return replace(sheet, head=sheet.head[1:], rows=rows, is_numeric=sheet.is_numeric[1:]), firsts


@dataclass(frozen=True)
class _Layout:
    """A sheet at one size of type, with its lines wrapped in one way."""

    sheet: Sheet
    sections: list[str]
    size: int
    wrap: tuple[int, int, int]

    def awkwardness(self) -> tuple[int, ...]:
        """Overflowing is the worst, then splitting, then the smallest type, then wrapping."""
        overflows = not all(map(self._fits, self.bands))
        is_smallest = self.size == min(_STRETCH)
        size = self.size if self.is_long else -self.size  # Small type saves a long table pages.
        return overflows, self.is_long, len(self.bands), is_smallest, _WRAPS.index(self.wrap), size

    @cached_property
    def _lines(self) -> list[list[list[Cell]]]:
        """Each cell's lines, by row and column. The head is the first row, and totals the last."""
        in_head, in_name, in_numbers = self.wrap
        lengths = [in_numbers if each else in_name for each in self.sheet.is_numeric]
        head = [_wrapped(Cell(text), in_head) for text in self.sheet.head]
        rows = [*self.sheet.rows, *self.sheet.totals]
        return [head, *(list(map(_wrapped, row, lengths)) for row in rows)]

    @cached_property
    def _widths(self) -> list[float]:
        """Of each column, with its padding."""
        em = self.size * _STRETCH[self.size]
        return [
            em * max(_ems(line) for lines in column for line in lines) + 2 * _PADDING
            for column in zip(*self._lines, strict=True)
        ]

    def _fits(self, columns: list[int]) -> bool:
        return sum(self._widths[each] for each in columns) - 2 * _PADDING <= _PAGE_WIDTH

    @cached_property
    def bands(self) -> list[list[int]]:
        """The columns of each part. Every part repeats those that say what a row is."""
        widths = self._widths
        n_keys = max(1, [*self.sheet.is_numeric, True].index(True))
        while n_keys > 1 and sum(widths[:n_keys]) + max(widths[n_keys:], default=0) > _PAGE_WIDTH:
            n_keys -= 1
        keys = list(range(n_keys))
        bands = [list(keys)]
        for column in range(n_keys, len(widths)):
            if not self._fits([*bands[-1], column]) and bands[-1] != keys:
                bands.append(list(keys))
            bands[-1].append(column)
        return bands

    def _heading(self, row: int) -> list[Cell]:
        longest = int(_PAGE_WIDTH / (0.75 * self.size * _STRETCH[self.size]))
        return _wrapped(Cell(self.sections[row]), longest) if self.sections[row] else []

    def _opens_section(self, row: int, rows: list[int]) -> bool:
        return not rows or row == rows[0] or self.sections[row] != self.sections[row - 1]

    @cached_property
    def _paged(self) -> tuple[list[list[int]], float]:
        """The rows of each page, and the height of them all."""
        line = _LEADING * self.size
        head, *heights = (line * max(map(len, row)) for row in self._lines)
        n_rows = len(self.sheet.rows)
        frame = head + sum(heights[n_rows:]) + 4 * _RULE
        pages: list[list[int]] = [[]]
        used = [frame]
        for row, height in enumerate(heights[:n_rows]):
            heading = line * len(self._heading(row)) + _RULE * bool(self.sections[row])
            if pages[-1] and used[-1] + heading + height > _PAGE_HEIGHT:
                pages.append([])
                used.append(frame)
            used[-1] += height + heading * self._opens_section(row, pages[-1])
            pages[-1].append(row)
        return pages, sum(used)

    @property
    def pages(self) -> list[list[int]]:
        return self._paged[0]

    @property
    def is_long(self) -> bool:
        """Whether the parts together are more than a page, and so too much for a float."""
        return len(self.bands) * self._paged[1] > _PAGE_HEIGHT

    def tabular(self, columns: list[int], rows: list[int]) -> str:
        """One part."""
        sides = "".join("r" if self.sheet.is_numeric[column] else "l" for column in columns)
        lines = [rf"\noindent\begin{{tabular}}{{@{{}}{sides}@{{}}}}", r"\toprule"]
        lines += self._row(0, columns)
        for row in rows:
            if row == rows[0] or (self.sections[row] and self._opens_section(row, rows)):
                lines.append(r"\midrule")
                lines += [
                    rf"\multicolumn{{{len(columns)}}}{{@{{}}l@{{}}}}{{\itshape {_set(each)}}} \\"
                    for each in self._heading(row)
                ]
            lines += self._row(1 + row, columns)
        if self.sheet.totals and rows is self.pages[-1]:
            lines.append(r"\midrule")
            for row in range(1 + len(self.sheet.rows), len(self._lines)):
                lines += self._row(row, columns)
        return "\n".join([*lines, r"\bottomrule", r"\end{tabular}%"])

    def _row(self, row: int, columns: list[int]) -> Iterator[str]:
        cells = (self._lines[row][column] for column in columns)
        for line in itertools.zip_longest(*cells, fillvalue=Cell("")):
            yield " & ".join(map(_set, line)) + r" \\"


@lru_cache(maxsize=_CACHED_CELLS)
def _ems(line: Cell) -> float:
    def width(text: str) -> float:
        return sum(_WIDTHS.get(letter, _WIDEST) for letter in _MINUS.sub("\N{MINUS SIGN}", text))

    text = width(line.text) * (_BOLD_STRETCH if line.is_bold else 1)
    return text + (width(f" {line.marks}") if line.marks else 0)


@lru_cache(maxsize=_CACHED_CELLS)
def _wrapped(cell: Cell, length: int) -> list[Cell]:
    """The cell's lines. Its marks follow the first."""
    words = _BREAKS.split(printable(cell.text))
    longest = max(length, _LONGEST_WORD)
    lines = [""]
    for word in (each[k : k + longest] for each in words for k in range(0, len(each), longest)):
        if lines[-1] and len(lines[-1] + word.rstrip()) > length:
            lines.append("")
        lines[-1] += word
    first, *rest = (Cell(line.strip(), cell.is_bold) for line in lines)
    return [first._replace(marks=cell.marks), *rest]


def _set(cell: Cell) -> str:
    text = rf"\textbf{{{_escaped(cell.text)}}}" if cell.is_bold else _escaped(cell.text)
    return f"{text} {_escaped(cell.marks)}" if cell.marks else text


def _escaped(text: str) -> str:
    composed = unicodedata.normalize("NFC", printable(text))  # macOS spells é as e and an accent.
    signed = _MINUS.sub("\N{MINUS SIGN}", composed)
    return "".join(_ESCAPES.get(letter, letter) for letter in signed)
