"""Units of length, as ImageJ and OME spell them."""

import math
from collections.abc import Sequence

_MICROMETRES = {
    **dict.fromkeys(["\N{MICRO SIGN}m", "\N{GREEK SMALL LETTER MU}m", "um"], 1.0),
    **dict.fromkeys(["micron", "microns", "micrometer", "micrometre"], 1.0),
    **dict.fromkeys(["\N{ANGSTROM SIGN}", "Å", "A", "angstrom"], 1e-4),
    **dict.fromkeys(["nm", "nanometer", "nanometre"], 1e-3),
    **dict.fromkeys(["mm", "millimeter", "millimetre"], 1e3),
    **dict.fromkeys(["cm", "centimeter", "centimetre"], 1e4),
    **dict.fromkeys(["m", "meter", "metre"], 1e6),
    **dict.fromkeys(["in", "inch", "inches"], 25_400.0),
    **{"fm": 1e-9, "pm": 1e-6, "dm": 1e5, "dam": 1e7, "hm": 1e8, "km": 1e9},
    **{"thou": 25.4, "ft": 304_800.0, "yd": 914_400.0, "mi": 1_609_344_000.0},
}


def in_one_unit(lengths: Sequence[tuple[float, str]], unit: str) -> tuple[float, ...] | None:
    """Each (size, its unit) in `unit`, or None if one is missing or can't be converted."""
    sizes = tuple(size * _ratio(its_unit, unit) for size, its_unit in lengths)
    return sizes if all(0 < size < math.inf for size in sizes) else None


def _ratio(unit: str, to: str) -> float:
    if unit == to:
        return 1.0
    return _MICROMETRES.get(unit, math.nan) / _MICROMETRES.get(to, math.nan)
