"""The Berkeley segmentation data set's own files of people's segmentations."""

from pathlib import Path

import numpy as np

from fuzzymoo.common.atomic import StrPath


def read_segmentations(path: StrPath) -> np.ndarray:
    """Read every person's segmentation of one photograph from a BSDS500 `.mat` file.

    Parameters
    ----------
    path : str or path
        A MATLAB file whose cell array `groundTruth` holds structs with a `Segmentation`.

    Returns
    -------
    array (people, rows, columns)
        Each pixel's region, as the file numbers them. `score_regions` takes this as it is.

    Raises
    ------
    ValueError
        If the file is damaged, or holds something else. The message names the file.
    """
    from scipy.io import loadmat

    with Path(path).open("rb") as file:
        try:
            content = loadmat(file, variable_names=["groundTruth"])
        except Exception as error:  # SciPy's parser raises many kinds on a damaged file.
            raise ValueError(f"{path}: not a MATLAB file that can be read ({error})") from error
    try:
        people = content["groundTruth"].ravel()
        segmentations = np.stack([person["Segmentation"].item() for person in people])
    except (KeyError, IndexError, ValueError, TypeError):
        segmentations = np.empty(0)
    if segmentations.ndim != 3 or segmentations.dtype.kind not in "iuf":
        raise ValueError(
            f"{path}: not one of Berkeley's files, whose groundTruth holds a Segmentation of one "
            "size for each person"
        )
    return segmentations
