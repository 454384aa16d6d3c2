"""What is kept of a segmentation: maps, pictures, a table of clusters and a record."""

import contextlib
import csv
import math
import re
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from fuzzymoo.imaging.io.image import Image
from fuzzymoo.imaging.io.maps import write_field, write_labels, write_membership
from fuzzymoo.imaging.plots.views import picture_of
from fuzzymoo.imaging.result import Segmentation, TimeLapse
from fuzzymoo.plotting.painter import painting

_INDICES = ("partition-coefficient", "partition-entropy", "xie-beni")


class Wanted(NamedTuple):
    """The files that are written only on request."""

    memberships: bool
    field: bool
    pictures: bool


def write_results(
    result: Segmentation, image: Image, prefix: Path, wanted: Wanted
) -> dict[str, Path]:
    """Write the files whose names start with `prefix`, and give each by its ending."""
    written = {}

    def named(ending: str) -> Path:
        written[ending] = prefix.with_name(prefix.name + ending)
        return written[ending]

    is_flat = len(image.shape) == 2
    is_scan = image.nifti_header is not None or (image.affine is not None and not is_flat)
    extension = ".nii.gz" if is_scan else ".tif"
    with contextlib.ExitStack() as meanwhile:
        if wanted.pictures:
            picture = prefix.with_name(prefix.name + ".summary.png")
            meanwhile.enter_context(painting(picture_of(result), picture))
        if is_scan or image.georeference or image.spacing or not is_flat:
            write_labels(named(f".labels{extension}"), result.labels, image)
        if is_flat:
            write_labels(named(".labels.png"), result.labels)
        if wanted.memberships:
            write_membership(named(f".membership{extension}"), result.membership, image)
        if wanted.field:
            write_field(named(f".field{extension}"), result.field, image)
        _write_cluster_table(named(".clusters.csv"), result, image)
    if wanted.pictures:
        written[".summary.png"] = picture
    if wanted.pictures and result.front:
        result.plot_front(named(".front.png"))
    return written


def describe(result: Segmentation, image: Image) -> dict[str, Any]:
    """The result's figures, for its record."""
    record: dict[str, Any] = {
        "n_clusters": result.n_clusters,
        "centers": result.centers,
        "sizes": result.sizes,
        "shape": image.shape,
        "spacing": image.spacing,
        "unit": image.unit,
    }
    if image.value_unit:
        record["value_unit"] = image.value_unit
    if image.timing:
        record["time"] = {"frames": len(image.data), **image.timing._asdict()}
    if empty := np.flatnonzero(result.sizes == 0).tolist():
        record["empty_clusters"] = empty
    if result.findings:
        record["findings"] = result.findings
    if result.fit:
        record["indices"] = {name: result.index(name) for name in _INDICES}
    if front := result.front:
        record |= {"front": front.records(), "hypervolume": front.hypervolume()}
    if result.count:
        record["count"] = result.count.record()
    return record


def _write_cluster_table(path: Path, result: Segmentation, image: Image) -> None:
    """A row for each cluster, or for each cluster of each frame. No cell can be a formula."""
    frames = result.frames if isinstance(result, TimeLapse) else [result]
    with path.open("w", encoding="utf-8", newline="") as file:
        writer = csv.writer(file, lineterminator="\n")
        for t, frame in enumerate(frames):
            columns = _cluster_columns(frame, image)
            if image.timing:
                columns = {"frame": np.full(frame.n_clusters, t), **columns}
            if t == 0:
                writer.writerow(columns)
            writer.writerows(zip(*columns.values(), strict=True))


def _cluster_columns(frame: Segmentation, image: Image) -> dict[str, np.ndarray]:
    sizes = frame.sizes
    columns = {
        "cluster": np.arange(len(sizes)),
        "pixels": sizes,
        "share": sizes / max(sizes.sum(), 1),
    }
    dimensions = len(image.frame_shape)
    if image.georeference:
        measures = image.georeference.ground_areas(frame.labels, len(sizes))
    else:
        measures = sizes * math.prod(image.spacing) if image.spacing else None
    if measures is not None:
        columns["area" if dimensions == 2 else "volume"] = measures
    columns |= {f"center_{channel}": values for channel, values in enumerate(frame.centers.T)}
    if measures is not None and (unit := re.sub(r"\W", "", image.unit or "")):
        columns["unit"] = np.full(len(sizes), f"{unit}^{dimensions}")
    return columns
