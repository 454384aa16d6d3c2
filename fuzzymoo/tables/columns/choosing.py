"""Choosing how to prepare a table's columns: logarithms, longitudes and divisors."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from fuzzymoo.tables.columns.categories import QUESTIONS_TO_A_NUMBER, are_correlated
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
    may_band: bool = False,
) -> tuple[Preparation, str]:
    """The preparation, and why it scales the columns or doesn't.

    `log` has exact names. `may_band` lets a few numbers among many categories become categories.
    """
    names = selection.features
    preparation = Preparation(
        tuple(names), selection.missing, selection.categories, units=selection.units
    )
    if selection.is_distances:
        if scale or log or profiles:
            raise ValueError("a matrix of distances takes no --scale, --log or --profiles")
        return replace(preparation, embedding=Embedding.of(selection.values)), "they are distances"
    if profiles and (scale or preparation.unordered or len(names) < 3):
        raise ValueError("--profiles needs 3 or more columns of numbers, and takes no --scale")
    is_free = may_band and scale is None and log is None
    if is_free and (bands := _bands(selection.values, preparation)):
        return replace(preparation, bands=bands), "they are categories, or cut at their quartiles"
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


def _bands(values: np.ndarray, preparation: Preparation) -> dict[str, tuple[float, ...]]:
    """The quartiles of the few numbers in a table whose groups lie in its categories.

    Ellipsoids fit a category's many indicators badly, and latent classes take no numbers.
    """
    unordered = preparation.unordered
    others = {name: at for name, at in preparation.positions.items() if at not in unordered}
    questions = [at for at, categories in unordered.items() if len(categories.levels) > 2]
    is_mostly_questions = len(questions) > QUESTIONS_TO_A_NUMBER * len(others) > 0
    if not (is_mostly_questions and are_correlated(values[:, questions].T)):
        return {}
    return {name: _quartiles(values[:, at]) for name, at in others.items()}


def _quartiles(column: np.ndarray) -> tuple[float, ...]:
    """As cuts, each with some cell above it."""
    quartiles = np.nanquantile(column, [0.25, 0.5, 0.75], method="lower")
    highest_cut = np.nanmax(column, where=column < np.nanmax(column), initial=np.nanmin(column))
    return tuple(np.unique(np.minimum(quartiles, highest_cut)).tolist())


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
