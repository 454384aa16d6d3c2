"""From a text file's bytes, perhaps compressed and in any encoding, to UTF-8."""

import codecs
import re
from itertools import islice
from pathlib import Path
from typing import NamedTuple

import pyarrow as pa

from fuzzymoo.common.wording import printable
from fuzzymoo.tables import COMPRESSION_SUFFIXES

MAX_TEXT_BYTES = 2 * 10**9
_BLOCK_BYTES = 2**26
_COMPRESSIONS = dict(zip(COMPRESSION_SUFFIXES, ("gzip", "bz2", "zstd"), strict=True))
# What spreadsheets and statistics programs write. A table has few words to guess from, and
# among all encodings a rare one would often win.
_LIKELY_ENCODINGS = (
    *("ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32"),
    *(f"cp{page}" for page in (874, 932, 949, *range(1250, 1258))),
    *("gb18030", "big5"),
)
_WITHOUT_NUMBERS = bytes.maketrans(b'0123456789.-,;"', b" " * 15)
_PLAIN_WORDS = 2  # Tuned on invented tables: with none, a Western word can pass for Chinese.
_FIRST_BEYOND_ASCII = re.compile(r"[^\x00-\x7f]")
_CELL_ENDS = re.compile(r'[\t\r\n,;|"]')


class Text(NamedTuple):
    """A text file's content."""

    content: bytes  # UTF-8, with no byte-order mark
    encoding: str  # the file's own
    notes: tuple[str, ...] = ()


def read_text(path: Path, encoding: str | None) -> Text:
    """A file's text. If it is not UTF-8, chardet guesses the `encoding`, and a note says so."""
    raw = _read_bytes(path)
    if encoding is None and _is_utf8(raw):
        return _from_utf8(raw)
    codec = _codec(encoding or _guess(raw))
    try:
        text = raw.decode(codec)
    except UnicodeError:
        raise ValueError(
            f"it is not {codec} text: save it as CSV UTF-8, or give its --encoding"
        ) from None
    if codec.startswith("utf-8"):
        return _from_utf8(raw)
    notes = () if encoding else (_note_on_guess(text, codec),)
    return Text(text.removeprefix("\ufeff").encode(), codec, notes)


def _from_utf8(raw: bytes) -> Text:
    has_mark = raw.startswith(codecs.BOM_UTF8)
    return Text(raw.removeprefix(codecs.BOM_UTF8), "utf-8-sig" if has_mark else "utf-8")


def _read_bytes(path: Path) -> bytes:
    compression = _COMPRESSIONS.get(path.suffix.lower())
    _check_length(path.stat().st_size)
    if compression is None:
        return path.read_bytes()
    blocks: list[bytes] = []
    with path.open("rb") as file, pa.input_stream(file, compression) as stream:
        try:
            while block := stream.read(_BLOCK_BYTES):
                blocks.append(block)
                _check_length(sum(map(len, blocks)))
        except OSError as error:
            raise ValueError(f"it is damaged, or not a {compression} file ({error})") from None
    return b"".join(blocks)


def _check_length(n_bytes: int) -> None:
    if n_bytes > MAX_TEXT_BYTES:
        raise ValueError(f"it is past the limit of {MAX_TEXT_BYTES // 10**9} GB for a text file")


def _is_utf8(raw: bytes) -> bool:
    """No other encoding's text is valid UTF-8 by chance, but for the zero bytes of UTF-16."""
    try:
        raw.decode()
    except UnicodeError:
        return False
    return b"\0" not in raw


def _guess(raw: bytes) -> str:
    import chardet

    # Beside the zero bytes of UTF-16, a digit or a comma is only half of a character.
    sample = raw if b"\0" in raw else b" ".join(_telling_words(raw))
    found = chardet.detect(
        sample, include_encodings=_LIKELY_ENCODINGS, empty_input_encoding="cp1252"
    )
    if found["encoding"] is None:
        raise ValueError("it doesn't look like text: if it is, give its --encoding, such as utf-8")
    return "utf-8" if found["encoding"] == "ascii" else found["encoding"]


def _telling_words(raw: bytes) -> list[bytes]:
    """chardet knows languages, and a table's numbers and plain words would drown its few others.

    A lone sign, such as the one for pounds, is a word of no language.
    """
    words = dict.fromkeys(raw.translate(_WITHOUT_NUMBERS).split())
    telling = [word for word in words if not word.isascii() and len(word.strip(b"()[]")) > 1]
    return [*islice(filter(bytes.isascii, words), _PLAIN_WORDS), *telling] if telling else []


def _codec(name: str) -> str:
    try:
        "".encode(name)  # which also refuses codecs such as hex
        return codecs.lookup(name).name
    except LookupError:
        raise ValueError(f"{name!r} is not the name of an encoding") from None


def _note_on_guess(text: str, encoding: str) -> str:
    """With a cell from which the user can see whether the guess was right."""
    telling = _FIRST_BEYOND_ASCII.search(text)
    place = telling.start() if telling else 0
    before = _CELL_ENDS.split(text[max(0, place - 20) : place])[-1]
    after = _CELL_ENDS.split(text[place : place + 20])[0]
    name = encoding.replace("cp125", "windows-125")
    cell = printable(before + after)
    return f"Guessed the encoding {name}, in which a cell reads {cell!r} (see --encoding)."
