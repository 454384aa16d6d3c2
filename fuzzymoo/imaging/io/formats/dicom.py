"""DICOM files and series, decoded by pydicom."""

import collections
import warnings
from collections.abc import Hashable, Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from fuzzymoo.imaging.io.checks import Refusal, check_size, import_extra
from fuzzymoo.imaging.io.image import Image, Timing
from fuzzymoo.imaging.io.request import choose_page
from fuzzymoo.imaging.io.samples import as_image, compact

if TYPE_CHECKING:
    from pydicom import Dataset

_SAME_PLACE = 1e-3  # Millimetres.
_EVEN_GAPS = 0.05  # Of a gap. Positions are rounded to a few decimals.
_TO_RAS = np.diag([-1.0, -1, 1, 1])  # DICOM's axes point left and posterior.
_TIME_ORDER = ("TemporalPositionIdentifier", "AcquisitionNumber", "TriggerTime", "InstanceNumber")


@dataclass(frozen=True, eq=False)
class _Plane:
    """One frame of a file."""

    path: Path
    header: "Dataset"
    frame: int

    def group(self, sequence: str) -> "Dataset":
        """The attributes that an enhanced file keeps in a functional group, and others on top."""
        own = self.header.get("PerFrameFunctionalGroupsSequence")
        shared = self.header.get("SharedFunctionalGroupsSequence")
        for groups in own and own[self.frame], shared and shared[0]:
            if groups and groups.get(sequence):
                return groups.get(sequence)[0]
        return self.header

    @property
    def position(self) -> np.ndarray | None:
        holder = self.group("PlanePositionSequence")
        position = holder.get("ImagePositionPatient")
        if not position or self.directions is None:
            return None
        if holder is self.header and _count_frames(self.header) > 1:
            if offsets := self.header.get("GridFrameOffsetVector"):
                return position + np.cross(*self.directions) * (offsets[self.frame] - offsets[0])
            return None
        return np.array(position, float)

    @property
    def directions(self) -> np.ndarray | None:
        """(2, 3): along a row, and down a column."""
        cosines = self.group("PlaneOrientationSequence").get("ImageOrientationPatient")
        return np.array(cosines, float).reshape(2, 3) if cosines else None


def group_series(paths: Sequence[Path]) -> list[list[Path]]:
    """The files that make each image: the parallel slices of a series, or one file alone."""
    import_extra("pydicom", "DICOM")
    groups: dict[Hashable, list[Path]] = collections.defaultdict(list)
    for path in paths:
        try:
            header = _header(path)
            if "Rows" in header:  # Reports, plans and directories hold no image.
                groups[_series_key(_Plane(path, header, 0))].append(path)
        except Exception:  # Reading it again, alone, will say what is wrong with it.
            groups[path].append(path)
    return list(groups.values())


def read_dicom(paths: Sequence[Path], page: int | None) -> Image:
    """One file, or the files of one series. `page` picks a slice or a frame."""
    import_extra("pydicom", "DICOM")
    headers = {path: _header(path) for path in paths}
    first = headers[paths[0]]
    if "Rows" not in first:
        raise Refusal("this DICOM file holds no image")
    count = sum(map(_count_frames, headers.values()))
    check_size((count, first.Rows, first.Columns), first.get("SamplesPerPixel", 1), itemsize=4)
    planes = [
        _Plane(path, header, frame)
        for path, header in headers.items()
        for frame in range(_count_frames(header))
    ]
    stacks = _by_time_and_depth(planes)
    if page is not None:
        if len(stacks) > 1:
            stacks = [stacks[choose_page(page, len(stacks))]]
        else:
            stacks = [[stacks[0][choose_page(page, len(stacks[0]))]]]

    leading = [size for size in (len(stacks), len(stacks[0])) if size > 1]
    values, measured = _decode([plane for stack in stacks for plane in stack])
    image = as_image(
        values.reshape(*leading, *values.shape[1:]), measured.reshape(*leading, *values.shape[1:3])
    )
    if len(stacks) > 1:
        interval = first.get("FrameTime")
        image = replace(image, timing=Timing(float(interval), "ms") if interval else Timing())
    return _placed(replace(image, value_unit=_value_unit(planes[0])), stacks[0])


def _header(path: Path) -> "Dataset":
    import pydicom

    with warnings.catch_warnings(action="ignore"):  # Of names and dates that break the standard.
        return pydicom.dcmread(path, stop_before_pixels=True, force=True)


def _count_frames(header: "Dataset") -> int:
    return int(header.get("NumberOfFrames") or 1)


def _series_key(plane: _Plane) -> Hashable:
    header = plane.header
    if _count_frames(header) > 1 or plane.position is None or plane.directions is None:
        return plane.path
    kind = (str(header.get(name)) for name in ("SeriesInstanceUID", "EchoNumbers", "ImageType"))
    return *kind, header.Rows, header.Columns, *plane.directions.round(2).ravel()


def _by_time_and_depth(planes: list[_Plane]) -> list[list[_Plane]]:
    """The slices at each time. File names and instance numbers need not follow the anatomy."""
    header = planes[0].header
    directions = planes[0].directions
    positions = [plane.position for plane in planes]
    if directions is None or any(position is None for position in positions):
        is_cine = "FrameTime" in header or "FrameTimeVector" in header
        return [[plane] for plane in planes] if is_cine else [planes]
    depths = np.array(positions) @ np.cross(*directions)
    order = np.argsort(depths, kind="stable")
    starts = np.flatnonzero(np.diff(depths[order]) > _SAME_PLACE) + 1
    places = [sorted((planes[k] for k in each), key=_time) for each in np.split(order, starts)]
    if len({len(place) for place in places}) > 1:
        raise Refusal("some slices of the series are repeated and others are not")
    return [list(stack) for stack in zip(*places, strict=True)]


def _time(plane: _Plane) -> list[float]:
    return [*(float(plane.header.get(name) or 0) for name in _TIME_ORDER), plane.frame]


def _decode(planes: list[_Plane]) -> tuple[np.ndarray, np.ndarray]:
    """(planes, y, x, channels) in the modality's units, and where they are not padding."""
    from pydicom.pixels import apply_color_lut, apply_modality_lut

    values = {}
    measured = {}
    for plane, stored in _stored_values(planes):
        header = plane.header
        measured[plane] = _is_measured(stored, header)
        if header.PhotometricInterpretation == "PALETTE COLOR":
            stored = apply_color_lut(stored, header)
        elif stored.ndim == 2:
            rescaled = apply_modality_lut(stored, plane.group("PixelValueTransformationSequence"))
            stored = stored if rescaled is stored else compact(rescaled)
        values[plane] = np.atleast_3d(stored)
    return np.stack([values[p] for p in planes]), np.stack([measured[p] for p in planes])


def _stored_values(planes: list[_Plane]) -> Iterator[tuple[_Plane, np.ndarray]]:
    import pydicom

    from fuzzymoo.imaging.io.formats.dicom_codecs import decoder_for

    by_file = collections.defaultdict(list)
    for plane in planes:
        by_file[plane.path].append(plane)
    for path, its_planes in by_file.items():
        header = its_planes[0].header
        # Old files have no header that says how they are encoded.
        syntax = header.file_meta.get("TransferSyntaxUID", pydicom.uid.ImplicitVRLittleEndian)
        try:
            with warnings.catch_warnings(action="ignore"):
                dataset = pydicom.dcmread(path, force=True)
                dataset.file_meta.TransferSyntaxUID = syntax
                stored, _ = decoder_for(syntax).as_array(dataset)
        except RuntimeError as error:
            reason = f"pydicom could not decode {path.name}, which is stored as {syntax.name}"
            raise Refusal(reason) from error
        except (ValueError, AttributeError) as error:
            raise EOFError(f"{path.name}: {error}") from error
        for plane in its_planes:
            yield plane, stored[plane.frame] if _count_frames(header) > 1 else stored


def _is_measured(stored: np.ndarray, header: "Dataset") -> np.ndarray:
    """False at the padding round a scanner's circular field of view."""
    values = (header.get(name) for name in ("PixelPaddingValue", "PixelPaddingRangeLimit"))
    declared = [value for value in values if isinstance(value, int)]
    if not declared or stored.ndim > 2:
        return np.ones(stored.shape[:2], bool)
    limits = np.array(declared).astype(stored.dtype)  # Some write a negative one as unsigned.
    return (stored < limits.min()) | (stored > limits.max())


def _value_unit(plane: _Plane) -> str | None:
    """A CT image that names no unit is in Hounsfield's."""
    rescale = plane.group("PixelValueTransformationSequence")
    is_ct = plane.header.get("Modality") == "CT" and "RescaleSlope" in rescale
    unit = rescale.get("RescaleType") or ("HU" if is_ct else None)
    return None if unit == "US" else unit  # "Unspecified".


def _placed(image: Image, stack: list[_Plane]) -> Image:
    first = stack[0]
    measures = first.group("PixelMeasuresSequence")
    sizes = measures.get("PixelSpacing") or first.header.get("ImagerPixelSpacing")
    if not sizes or min(sizes) <= 0:
        return image
    down, across = map(float, sizes)
    thickness = abs(
        float(measures.get("SpacingBetweenSlices") or measures.get("SliceThickness") or 0)
    )
    affine = None
    if first.position is not None and first.directions is not None:
        normal = np.cross(*first.directions)
        steps = np.diff([plane.position for plane in stack], axis=0)
        step = steps.mean(axis=0) if len(steps) else normal * (thickness or 1)
        thickness = float(step @ normal)  # Less than the step's length if the gantry was tilted.
        gaps = steps @ normal
        if (abs(gaps - thickness) > _EVEN_GAPS * thickness).any():
            warnings.warn(
                f"the slices are {gaps.min():.3g} to {gaps.max():.3g} mm apart, so the result has "
                "no spacing and no volumes: is a file missing?",
                stacklevel=2,
            )
            return image
        affine = np.eye(4)
        axes = first.directions * [[across], [down]]
        affine[:3] = np.column_stack([*axes, step, first.position])
        affine = _TO_RAS @ affine
    if len(stack) > 1 and not thickness:
        return image
    spacing = (thickness, down, across) if len(stack) > 1 else (down, across)
    return replace(image, spacing=spacing, unit="mm", affine=affine)
