"""Choosing how to prepare a table's columns: logarithms, longitudes and divisors."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from fuzzymoo.tables.columns.distances import Embedding
from fuzzymoo.tables.columns.logarithms import linear_below, skewed_columns
from fuzzymoo.tables.columns.longitudes import longitude_cuts
from fuzzymoo.tables.columns.preparation import Preparation
from fuzzymoo.tables.columns.profiles import usual_shapes
from fuzzymoo.tables.columns.scaling import choose_scaling, keep_their_scale, sample_rows
from fuzzymoo.tables.columns.selection import Selection


def choose_preparation(
    selection: Selection,
    scale: bool | None = None,
    log: bool | Sequence[str] | None = None,
    profiles: bool = False,
) -> tuple[Preparation, str]:
    """The preparation, and why it scales the columns or doesn't. `log` has exact names."""
    names = selection.features
    preparation = Preparation(tuple(names), selection.missing, selection.categories)
    if selection.is_distances:
        if scale or log or profiles:
            raise ValueError("a matrix of distances takes no --scale, --log or --profiles")
        return replace(preparation, embedding=Embedding.of(selection.values)), "they are distances"
    if profiles and (scale or preparation.unordered or len(names) < 3):
        raise ValueError("--profiles needs 3 or more columns of numbers, and takes no --scale")
    values, weights = sample_rows(selection.values, selection.weights)
    if log is None and (profiles or scale is False):
        log = False
    logarithms = _logarithms(values, weights, preparation, log)
    if profiles:
        if logarithms:  # One floor for all, or it would bend the profiles.
            logarithms = dict.fromkeys(logarithms, min(logarithms.values()))
        if not (np.fmax.reduce(selection.values, 1) > np.fmin.reduce(selection.values, 1)).any():
            raise ValueError("every row is flat, so there are no profiles to cluster")
        preparation = replace(preparation, logarithms=logarithms, profiles=True)
        shapes = usual_shapes(preparation.logged(values))
        return replace(preparation, shapes=shapes), "each row is standardised instead"
    cuts = longitude_cuts(selection.values, names)
    cuts = {name: cuts[name] for name in cuts if name not in {*logarithms, *selection.categories}}
    preparation = replace(preparation, logarithms=logarithms, longitudes=cuts)
    return _with_divisors(preparation, preparation.rescaled(values), weights, scale)


def _logarithms(
    values: np.ndarray,
    weights: np.ndarray | None,
    preparation: Preparation,
    log: bool | Sequence[str] | None,
) -> dict[str, float]:
    positions = preparation.positions
    numeric = [name for name in positions if name not in preparation.categories]
    if log is None and numeric:
        numbers = values[:, [positions[name] for name in numeric]]
        chosen = [numeric[position] for position in skewed_columns(numbers, weights)]
        kept = keep_their_scale(numbers, numeric, weights) if chosen else set()
        chosen = [name for name in chosen if name not in kept]
    elif log is None or isinstance(log, bool):
        chosen = numeric if log else []
    else:
        chosen = list(log)
        if others := set(chosen) - set(numeric):
            raise ValueError(f"--log names {min(others)!r}, which is not clustered as numbers")
    return {name: linear_below(values[:, positions[name]], weights) for name in chosen}


def _with_divisors(
    preparation: Preparation, values: np.ndarray, weights: np.ndarray | None, scale: bool | None
) -> tuple[Preparation, str]:
    """Indicators of categories have the scale of standardised columns, and aren't divided."""
    positions = preparation.positions
    names = [name for name, at in positions.items() if at not in preparation.unordered]
    if not names:
        return preparation, "they are categories"
    # What each column is: a logarithm, a number, or a place on one of the ordered scales.
    kinds = {preparation.categories.get(name, name in preparation.logarithms) for name in names}
    differ = None
    if scale is None and (len(kinds) > 1 or preparation.unordered):
        differ = "the columns are of different kinds"
    elif scale is None and preparation.categories:
        return preparation, "the answers share one scale"
    scaled = [positions[name] for name in names]
    scaling = choose_scaling(values[:, scaled], names, weights, scale, differ)
    if scaling.divisors is None:
        return preparation, scaling.reason
    divisors = np.ones(len(positions))
    divisors[scaled] = scaling.divisors
    return replace(preparation, divisors=divisors), scaling.reason
