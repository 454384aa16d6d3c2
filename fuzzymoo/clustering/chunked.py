"""Data larger than memory: Dask and Zarr arrays, read a chunk at a time."""

import functools
from collections.abc import Callable
from dataclasses import replace
from typing import Any, cast

import numpy as np

from fuzzymoo.clustering.data import Data, is_chunked
from fuzzymoo.clustering.driver import fit
from fuzzymoo.clustering.methods.base import Method
from fuzzymoo.clustering.model import MethodStages, Model
from fuzzymoo.clustering.settings import Settings
from fuzzymoo.clustering.solver import Fit, Solver
from fuzzymoo.objectives.data.points import Frame, Points, Statistics, counted_rows
from fuzzymoo.objectives.data.validation import as_weights, masked_as_nan, refuse_infinite
from fuzzymoo.objectives.fcm.kernel import Assignment

try:
    import dask
    import dask.array as da
except ImportError as error:
    raise ImportError('Zarr arrays need Dask: in the clone, run pip install ".[dask]"') from error

# Chosen: a sample of 16 MB, unless that leaves a wide table too few rows.
_SAMPLE_CELLS = 2_000_000
_LEAST_SAMPLE_ROWS = 50_000


def as_dask(array: Any) -> da.Array:
    if not isinstance(array, da.Array):
        return da.from_array(array if is_chunked(array) else np.asarray(array))
    if isinstance(array._meta, np.ma.MaskedArray):
        array = array.map_blocks(masked_as_nan, meta=np.empty((0,) * array.ndim))
    if np.isnan(array.size):
        array = array.copy().compute_chunk_sizes()  # It works in place.
    return _without_empty_chunks(array) if array.size else array


def _without_empty_chunks(array: da.Array) -> da.Array:
    """A filter, such as X[X[:, 0] > 0], leaves those where it kept nothing."""
    for axis, sizes in enumerate(array.chunks):
        if 0 in sizes:
            array = array.blocks[(slice(None),) * axis + (np.flatnonzero(sizes).tolist(),)]
    return array


def aligned(data: Data, chunks: tuple[Any, ...] | None = None) -> Data:
    """Values and weights in the same chunks, each of which holds whole rows or pixels."""
    values = data.values.rechunk((*(chunks or data.values.chunks[:-1]), -1))
    weights = None if data.weights is None else as_dask(data.weights).rechunk(values.chunks[:-1])
    return replace(data, values=values, weights=weights)


def chunked_table(X: Any, sample_weight: Any = None) -> Data:
    values = as_dask(X)
    if values.ndim != 2 or 0 in values.shape or values.dtype.kind not in "uif":
        raise ValueError(
            f"X must be a table of numbers, not {values.dtype} of shape {values.shape}"
        )
    weights = None if sample_weight is None else as_dask(sample_weight)
    if weights is not None and weights.shape != values.shape[:1]:
        raise ValueError(f"sample_weight must have one entry for each of {len(values)} rows")
    return aligned(Data(values, weights))


def map_chunks(
    function: Callable[[Data], np.ndarray], data: Data, width: int, dtype: Any, halo: int = 0
) -> Any:
    """A lazy array of `function`, which gives `width` values for each row or pixel of a chunk.

    Each chunk comes with `halo` pixels of its neighbours.
    """
    depth = {axis: halo * (blocks > 1) for axis, blocks in enumerate(data.values.numblocks)}
    depth = {axis: min(reach, data.values.shape[axis]) for axis, reach in depth.items()}
    beside = {} if data.weights is None else {"weights": data.weights}
    if data.gain is not None:
        beside["gain"] = lazy_gain(data)
    arrays = [data.values, *(array[..., None] for array in beside.values())]
    arrays = [da.overlap.overlap(array, depth, "none") for array in arrays]
    apply = functools.partial(_apply, function, data.spacing, width, dtype, tuple(beside))
    chunks = (*arrays[0].chunks[:-1], (width,))
    mapped = da.map_blocks(apply, *arrays, chunks=chunks, meta=np.empty((0,) * len(chunks), dtype))
    return da.overlap.trim_internal(mapped, depth, "none")


def lazy_gain(data: Data) -> da.Array:
    """An image's field, in the image's chunks."""
    meta = np.empty((0, 0, 0), np.float32)
    return da.from_array(data.gain, data.values.chunks[:3], name=False, meta=meta)


def _apply(
    function: Callable[[Data], np.ndarray],
    spacing: tuple[float, ...],
    width: int,
    dtype: Any,
    names: tuple[str, ...],
    values: np.ndarray,
    *arrays: np.ndarray,
) -> np.ndarray:
    beside = {name: array[..., 0] for name, array in zip(names, arrays, strict=True)}
    result = function(Data(values, spacing=spacing, **beside))
    return result.reshape(*values.shape[:-1], width).astype(dtype, copy=False)


def _each_chunk(function: Callable[..., Any], data: Data, *args: Any) -> tuple[Any, ...]:
    """`function(chunk, index, *args)` for each chunk, computed wherever Dask is running."""
    values = data.values.to_delayed().ravel()
    spacing = data.spacing
    weights = [None] * len(values) if data.weights is None else data.weights.to_delayed().ravel()

    def apply(values: np.ndarray, weights: np.ndarray | None, index: int) -> Any:
        return function(Data(values, weights, spacing), index, *args)

    task = dask.delayed(apply)
    return dask.compute(*map(task, values, weights, range(len(values))))


def fit_table(data: Data, method: Method, settings: Settings) -> Fit:
    """Search on a random sample of the rows, and finish on them all."""
    n_rows, n_features = data.values.shape
    share = min(max(_SAMPLE_CELLS / n_features, _LEAST_SAMPLE_ROWS) / n_rows, 1)
    mean_weight = 1.0 if data.weights is None else float(data.weights.mean())
    starts = np.cumsum((0, *data.values.chunks[0]))
    rows, weights = zip(*_each_chunk(_sample_rows, data, share, mean_weight, starts), strict=True)
    sample = Data(np.concatenate(rows), as_weights(np.concatenate(weights), sum(map(len, rows))))
    found = fit(sample, method, settings)
    return found if share == 1 else finish_on_chunks(found, data, settings)


def assign_table(model: Model, data: Data) -> Assignment:
    """Labels and memberships as lazy arrays."""
    rows = Data(data.values)
    labels, membership = (functools.partial(_assign_rows, model, fuzzy) for fuzzy in (False, True))
    return Assignment(
        map_chunks(labels, rows, 1, np.intp)[:, 0],
        map_chunks(membership, rows, model.n_clusters, float),
    )


def _assign_rows(model: Model, fuzzy: bool, chunk: Data) -> np.ndarray:
    refuse_infinite(chunk.values)
    labels, membership = model.assign(chunk, fuzzy)
    return membership if fuzzy else labels


def _sample_rows(
    chunk: Data, index: int, share: float, mean_weight: float, starts: np.ndarray
) -> tuple[Any, ...]:
    """A share of a chunk's rows, heavy ones more often, and its extremes, to span the data."""
    rows = chunk.values
    refuse_infinite(rows, first_row=starts[index])
    weights = np.ones(len(rows)) if chunk.weights is None else chunk.weights.astype(float)
    if not weights.any():
        return rows[:0], weights[:0]
    as_weights(weights, len(rows))
    favour = np.clip(weights / mean_weight, 1, 1 / share)
    kept = np.random.default_rng(index).random(len(rows)) < share * favour
    counted = (weights > 0)[:, None] & ~np.isnan(rows)
    for sign in (-1.0, 1.0):
        kept[np.where(counted, sign * rows, -np.inf).argmax(axis=0)] = True
    return rows[kept], (weights / favour)[kept]


def finish_on_chunks(found: Fit, data: Data, settings: Settings) -> Fit:
    """Carry on from a sample's fit, with each pass summed over all the chunks."""
    if found.front is not None:  # A front's members are chosen together, so they stay as found.
        return found
    problem = found.problem.on(ChunkedPoints(found.problem.points, data, found.method))
    solver = Solver(found.method, found.prepared, settings)
    start = found.x if settings.init is None else problem.encode(settings.init)
    return replace(solver.solve_problem(problem, start), count=found.count)


class ChunkedPoints(Points):
    """Points whose passes run over every chunk. Starts, swaps and indices use a sample."""

    def __init__(self, sample: Points, data: Data, method: MethodStages) -> None:
        vars(self).update(vars(sample), mean=sample.mean, spread=sample.spread)
        self._sample = sample
        self._data = data
        self._method = method
        self.total_weight = float(self.summed(_total_weight)[0])

    def summed(self, statistics: Callable[..., Statistics], *args: Any) -> Statistics:
        job = self._method, self.frame, statistics, args
        parts = [part for part in _each_chunk(_chunk_statistics, self._data, *job) if part]
        return cast(Statistics, tuple(map(sum, zip(*parts, strict=True))))

    def sample(self, size: int) -> Points:
        return self._sample.sample(size)


def _total_weight(points: Points) -> tuple[np.ndarray]:
    return (np.array(points.total_weight),)


def _chunk_statistics(
    chunk: Data,
    index: int,
    method: MethodStages,
    frame: Frame,
    statistics: Callable[..., Statistics],
    args: tuple[object, ...],
) -> Statistics | None:
    prepared = method.prepare(chunk)
    weights = None if prepared.weights is None else prepared.weights.ravel()
    counted = ~np.isnan(prepared.rows).all(axis=1) & (True if weights is None else weights > 0)
    if not counted.any():
        return None
    return statistics(Points(*counted_rows(prepared.rows, weights), frame), *args)
