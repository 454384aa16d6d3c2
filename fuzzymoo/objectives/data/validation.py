"""Checking a user's rows and weights."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike


def masked_as_nan(X: Any) -> Any:
    """A masked array with NaN in its masked cells; anything else as it is."""
    return np.ma.filled(X.astype(float), np.nan) if isinstance(X, np.ma.MaskedArray) else X


def as_rows(X: ArrayLike) -> np.ndarray:
    """X as a (samples, features) array of real numbers. A flat array is one feature."""
    rows = np.asarray(masked_as_nan(X))
    if rows.dtype.kind == "c":
        raise ValueError("X holds complex numbers")
    if rows.dtype.kind not in "uif" or rows.itemsize > 8 or not rows.dtype.isnative:
        rows = rows.astype(np.float64)
    if rows.ndim == 1:
        rows = rows[:, None]
    if rows.ndim != 2:
        raise ValueError(f"X must be a table of samples by features, not of shape {rows.shape}")
    if rows.size == 0:
        missing = "rows" if len(rows) == 0 else "columns"
        raise ValueError(f"X has no {missing}: its shape is {rows.shape}")
    return rows


def as_weights(sample_weight: ArrayLike | None, n_rows: int) -> np.ndarray | None:
    """One finite, non-negative weight for each row. A boolean mask stays boolean."""
    if sample_weight is None:
        return None
    weights = np.asarray(sample_weight)
    if weights.shape != (n_rows,):
        raise ValueError(f"sample_weight has shape {weights.shape}, but X has {n_rows} rows")
    if weights.dtype != bool:
        weights = weights.astype(np.float64, copy=False)
        if (unusable := ~np.isfinite(weights) | (weights < 0)).any():
            row = unusable.argmax()
            raise ValueError(
                f"sample_weight must be finite and not negative, but row {row} has {weights[row]}"
            )
    if not weights.any():
        raise ValueError("sample_weight is zero for every row")
    return weights


def refuse_infinite(
    rows: np.ndarray, counted: np.ndarray | None = None, first_row: int = 0
) -> None:
    """Raise ValueError at the first infinite cell, among the `counted` rows if given."""
    if rows.dtype.kind == "f" and (infinite := np.isinf(rows)).any():
        if counted is not None:
            infinite &= counted[:, None]
        if infinite.any():
            row, column = np.argwhere(infinite)[0]
            row += first_row
            raise ValueError(f"X is infinite (inf) at row {row}, column {column}, counting from 0")
