"""What ImageJ declares in a TIFF's description: calibrated values, sizes and times."""

import itertools
import re
from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import Any

import numpy as np
import tifffile

from fuzzymoo.imaging.io.formats.units import in_one_unit
from fuzzymoo.imaging.io.image import Image, Timing
from fuzzymoo.imaging.io.samples import compact

Description = Mapping[str, Any]
"""Its lines, each a number or a text, as tifffile parses them."""

_POLYNOMIALS = range(4)
_OPTICAL_DENSITY = 21
# The curves of Analyze > Calibrate, by their number in the line "cf".
_CURVES: dict[int, Callable[..., np.ndarray]] = {
    4: lambda x, a, b: a * np.exp(b * x),
    5: lambda x, a, b: a * x**b,
    6: lambda x, a, b: a * np.where(x > 0, np.log(b * x), -1000),
    7: lambda x, a, b, c, d: d + (a - d) / (1 + (x / c) ** b),
    8: lambda x, a, b, c, d: np.where(x > a, b * (x - a) ** c * np.exp((a - x) / d), 0),
    9: lambda x, a, b, c: a + b * np.log(x - c),
    10: lambda x, a, b, c, d: np.where((a <= x) & (x < d), c * ((x - a) / (d - x)) ** (1 / b), 0),
    11: lambda x, a, b, c: a * np.exp(-b * x) + c,
    12: lambda x, a, b, c, d: a + (b - a) * np.exp(-((x - c) ** 2) / (2 * d**2)),
    13: lambda x, a, b, c: a * (1 - np.exp(-b * x)) + c,
}


def calibrated_values(
    samples: np.ndarray, lines: Description, is_inverted: bool, as_labels: bool
) -> np.ndarray:
    """The values that ImageJ measures. Signed 16-bit ones are stored plus 32,768, with a curve."""
    function = lines.get("cf")
    is_known = function in (*_POLYNOMIALS, *_CURVES, _OPTICAL_DENSITY)
    if not is_known or samples.dtype.kind not in "ui" or samples.dtype.itemsize > 2:
        return samples
    if as_labels and lines.get("c0") != -(2**15):  # A mask inherits the curve of its image.
        return samples
    if samples.dtype.kind == "i":  # ImageJ adds the 32,768 on opening such a file.
        samples = (samples.astype(np.int32) + 2**15).astype(np.uint16)
    stored = np.arange(np.iinfo(samples.dtype).max + 1.0)
    names = itertools.takewhile(lines.__contains__, map("c{}".format, itertools.count()))
    coefficients = [float(lines[name]) for name in names]
    with np.errstate(all="ignore"):
        if function in _POLYNOMIALS:
            table = np.polynomial.polynomial.polyval(stored, coefficients)
        elif function in _CURVES:
            table = _CURVES[function](stored, *coefficients)
        else:
            light = 255 - stored if is_inverted else stored
            table = np.log10(255 / light.clip(0.5))
        if lines.get("zeroclip"):
            table = table.clip(0)
        return compact(np.where(np.isinf(table), np.nan, table))[samples]


def calibrated(image: Image, lines: Description, page: tifffile.TiffPage) -> Image:
    """The image with its pixel size, in the unit of x, and the units of its times and values."""
    unit = _text(lines, "unit")
    if (unit or "spacing" in lines) and all(page.resolution):
        unit = unit or "pixel"
        across, down = page.resolution
        is_per_centimetre = unit == "um" and page.resolutionunit == tifffile.RESUNIT.CENTIMETER
        lengths = [
            (abs(float(lines.get("spacing", 1))), _text(lines, "zunit") or unit),
            (1 / down, "cm" if is_per_centimetre else _text(lines, "yunit") or unit),
            (1 / across, "cm" if is_per_centimetre else unit),
        ]
        if spacing := in_one_unit(lengths[-len(image.frame_shape) :], unit):
            image = replace(image, spacing=spacing, unit=unit)
    if image.timing and (interval := lines.get("finterval")):
        image = replace(image, timing=Timing(float(interval), _text(lines, "tunit") or "sec"))
    value_unit = _text(lines, "vunit")
    return replace(image, value_unit=None if value_unit == "Gray Value" else value_unit)


def write_options(like: Image) -> dict[str, Any]:
    """For `tifffile.imwrite`, so that ImageJ lays ([t,] [z,] maps, y, x) over the image `like`."""
    axes = "T" * bool(like.timing) + "Z" * (len(like.frame_shape) == 3) + "CYX"
    lines: dict[str, Any] = {"axes": axes}
    options = {"imagej": True, "metadata": lines}
    if like.timing and like.timing.interval:
        lines["finterval"] = like.timing.interval
        lines["tunit"] = _escaped(like.timing.unit or "sec")
    if like.spacing:
        *depth, down, across = like.spacing
        options["resolution"] = 1 / across, 1 / down
        lines["unit"] = _escaped(like.unit or "pixel")
        if depth:
            lines["spacing"] = depth[0]
    return options


def _text(lines: Description, name: str) -> str | None:
    """The lines are Java properties, which escape all but ASCII."""
    text = re.sub(r"\\u([0-9a-fA-F]{4})", lambda m: chr(int(m[1], 16)), str(lines.get(name, "")))
    return text.strip() or None


def _escaped(text: str) -> str:
    return re.sub(r"[^ -~]", lambda letter: f"\\u{ord(letter[0]):04X}", text)
