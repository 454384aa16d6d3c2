"""What every reader checks in a header before it decodes a pixel."""

import importlib
import math
from collections.abc import Sequence
from pathlib import Path
from types import ModuleType

import numpy as np

MAX_PIXELS = 2_000_000_000
MAX_CHANNELS = 2048
MAX_BYTES = 16_000_000_000


class Refusal(ValueError):
    """A reader's own reason to turn a file down, as opposed to a decoder's failure."""


def check_size(shape: Sequence[int], channels: int, itemsize: int) -> None:
    """Refuse an image with the spatial `shape` if it is empty or past a limit."""
    pixels = math.prod(map(int, shape))
    size = " x ".join(f"{length:,}" for length in reversed(shape))
    if min(shape, default=0) < 1 or channels < 1:
        raise Refusal(f"the image has no pixels: its size is {size}")
    if pixels > MAX_PIXELS:
        raise Refusal(f"{size} pixels is over the limit of {MAX_PIXELS:,} for one file")
    if channels > MAX_CHANNELS:
        raise Refusal(f"{channels:,} channels is over the limit of {MAX_CHANNELS:,}")
    if pixels * channels * itemsize > MAX_BYTES:
        raise Refusal(
            f"{size} pixels of {channels * itemsize} bytes is over the limit of "
            f"{MAX_BYTES / 1e9:.0f} GB for one file"
        )


def check_length(path: Path, least_bytes: float) -> None:
    """Refuse a file too short for its header, before a decoder sets memory aside or pads it."""
    if path.stat().st_size < least_bytes:
        raise EOFError("it is too short for the size in its header")


def check_type(dtype: np.dtype) -> None:
    """Refuse complex numbers, text and records."""
    if dtype.kind not in "buif":
        raise Refusal(f"an image holds real numbers, not {dtype}")


def import_extra(module: str, kind: str) -> ModuleType:
    """The library for the files of a `kind`, whose extra has that name."""
    try:
        return importlib.import_module(module)
    except ImportError:
        advice = f'in the clone, pip install ".[{kind.lower()}]"'
        raise Refusal(f"{kind} files need {module}: {advice}") from None
