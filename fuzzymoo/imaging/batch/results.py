"""What is kept of a segmentation: maps, pictures, a table of clusters and a record."""

import math
from pathlib import Path
from typing import Any

import numpy as np

from fuzzymoo.common.atomic import atomic_path
from fuzzymoo.imaging.io.image import Image
from fuzzymoo.imaging.io.maps import write_labels, write_membership
from fuzzymoo.imaging.segmentation import Segmentation

_INDICES = ("partition-coefficient", "partition-entropy", "xie-beni")


def write_results(
    result: Segmentation, image: Image, prefix: Path, memberships: bool, pictures: bool
) -> list[Path]:
    """Write the files whose names start with `prefix`, and list them."""
    written = []

    def named(ending: str) -> Path:
        written.append(prefix.with_name(prefix.name + ending))
        return written[-1]

    is_nifti, is_flat = image.nifti_header is not None, len(image.shape) == 2
    extension = ".nii.gz" if is_nifti else ".tif"
    if is_nifti or image.geotiff_tags or image.spacing or not is_flat:
        write_labels(named(f".labels{extension}"), result.labels, image)
    if is_flat:
        write_labels(named(".labels.png"), result.labels)
    if memberships:
        write_membership(named(f".membership{extension}"), result.membership, image)
    _write_cluster_table(named(".clusters.csv"), result, image)
    if pictures:
        result.plot(named(".summary.png"))
    if pictures and result.fit and result.fit.front:
        result.plot_front(named(".front.png"))
    return written


def _write_cluster_table(path: Path, result: Segmentation, image: Image) -> None:
    sizes = result.sizes
    columns = {"cluster": np.arange(len(sizes)), "pixels": sizes, "share": sizes / sizes.sum()}
    if image.spacing:
        columns["area" if len(image.shape) == 2 else "volume"] = sizes * math.prod(image.spacing)
    columns |= {f"center_{channel}": values for channel, values in enumerate(result.centers.T)}
    rows = [columns, *zip(*columns.values(), strict=True)]
    with atomic_path(path) as temporary:
        temporary.write_text("".join(",".join(map(str, row)) + "\n" for row in rows))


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
    if result.fit:
        record["indices"] = {name: result.index(name) for name in _INDICES}
    if result.fit and (front := result.fit.front):
        record |= {"front": front.records(), "hypervolume": front.hypervolume()}
    if result.count:
        record["count"] = result.count.record()
    return record
