"""From a table's columns to the features that a method sees, and back for the centres."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from itertools import pairwise

import numpy as np

from fuzzymoo.common.wording import short_number
from fuzzymoo.tables.columns.distances import Embedding
from fuzzymoo.tables.columns.missing_codes import MissingCodes
from fuzzymoo.tables.columns.profiles import standardised_rows

FULL_TURN = 360.0


def as_spelt(east: np.ndarray, cut: float) -> np.ndarray:
    """Longitudes from -180 if their circle was cut west of Greenwich, and otherwise from 0."""
    start = -180 if cut < 0 else 0
    return east - FULL_TURN * np.floor((east - start) / FULL_TURN)


@dataclass(frozen=True)
class Categories:
    """A column's levels. Among a table's values, a level stands as its place here, from 1."""

    levels: tuple[str, ...]
    ordered: bool = False

    @property
    def indicated(self) -> np.ndarray:
        """The levels that get a column of their own if there's no order. Of two, one says all."""
        n_levels = len(self.levels)
        return np.array([2]) if n_levels == 2 else np.arange(1, n_levels + 1)

    @property
    def indicator(self) -> float:
        """Two levels are then as far apart as two standardised values are on average: √2."""
        return np.sqrt(2) if len(self.levels) == 2 else 1.0


@dataclass(frozen=True, eq=False)
class Preparation:
    """Everything that is done to a table's columns before a method sees them, in this order."""

    columns: tuple[str, ...] | None = None
    """None for a model that was fitted on an array."""
    missing: MissingCodes = field(default_factory=MissingCodes)
    categories: Mapping[str, Categories] = field(default_factory=dict)
    logarithms: Mapping[str, float] = field(default_factory=dict)
    """Each column on a logarithmic scale, asinh(x / s), with the s below which it is linear."""
    longitudes: Mapping[str, float] = field(default_factory=dict)
    """Each longitude, with the meridian at which its circle is cut open."""
    profiles: bool = False
    """Whether each row is standardised."""
    shapes: np.ndarray | None = None
    """The usual profiles, by which one with gaps is standardised."""
    divisors: np.ndarray | None = None
    embedding: Embedding | None = None
    """For a matrix of distances."""
    bands: Mapping[str, tuple[float, ...]] = field(default_factory=dict)
    """Each column of numbers that is cut into a category, with the cuts. It takes no other step."""
    units: Mapping[str, str] = field(default_factory=dict)
    """The unit of each column whose cells had one. New rows may have no other."""

    def __post_init__(self) -> None:
        named = {*self.categories, *self.logarithms, *self.longitudes, *self.missing.by_column}
        named |= {*self.bands, *self.units}
        if unknown := named - set(self.columns or ()):
            raise ValueError(f"it prepares {min(unknown)!r}, which is not one of its columns")
        if not all(0 < floor < np.inf for floor in self.logarithms.values()):
            raise ValueError("its logarithms need positive floors")
        if not all(cuts and list(cuts) == sorted(cuts) for cuts in self.bands.values()):
            raise ValueError("its bands need cuts in rising order")
        if self.shapes is not None and self.shapes.shape[1:] != (len(self.positions),):
            raise ValueError("its profiles are not of its columns")

    @cached_property
    def positions(self) -> dict[str, int]:
        """Each column's place among the values."""
        return {name: position for position, name in enumerate(self.columns or ())}

    @cached_property
    def unordered(self) -> dict[int, Categories]:
        """The categories that become indicator columns, by their place."""
        items = self.categories.items()
        return {self.positions[name]: each for name, each in items if not each.ordered}

    @cached_property
    def indicated(self) -> dict[int, Categories]:
        """The same, and the columns that are cut into bands."""
        items = self.bands.items()
        return self.unordered | {self.positions[name]: _as_bands(cuts) for name, cuts in items}

    @cached_property
    def sources(self) -> np.ndarray:
        """The column that each feature comes from, where there is no embedding."""
        widths = np.ones(len(self.positions), int)
        for position, categories in self.indicated.items():
            widths[position] = len(categories.indicated)
        return np.repeat(np.arange(len(widths)), widths)

    @property
    def n_features(self) -> int:
        """How many features the named columns become."""
        if self.embedding is None:
            return len(self.sources)
        n_items, n_axes = self.embedding.coordinates.shape
        return n_axes if n_items == len(self.positions) else 0

    def unwrapped(self, values: np.ndarray) -> np.ndarray:
        """With each longitude east of its cut, so that neighbours have neighbouring numbers."""
        values = values.astype(np.float64) if self.longitudes else values
        for name, cut in self.longitudes.items():
            east = values[:, self.positions[name]]
            east += FULL_TURN * np.ceil((cut - east) / FULL_TURN)
        return values

    def wrapped(self, values: np.ndarray) -> np.ndarray:
        """With longitudes as the file spells them."""
        values = values.copy() if self.longitudes else values
        for name, cut in self.longitudes.items():
            position = self.positions[name]
            values[:, position] = as_spelt(values[:, position], cut)
        return values

    def logged(self, values: np.ndarray) -> np.ndarray:
        """With the logarithms taken."""
        values = values.astype(np.float64) if self.logarithms else values
        for name, floor in self.logarithms.items():
            position = self.positions[name]
            values[:, position] = np.arcsinh(values[:, position] / floor)
        return values

    def rescaled(self, values: np.ndarray) -> np.ndarray:
        """Each column on the scale on which it is clustered."""
        values = self.logged(self.unwrapped(values))
        if self.profiles:
            values = standardised_rows(values, self.shapes)
        return values if self.divisors is None else values / self.divisors

    def transform(self, values: np.ndarray) -> np.ndarray:
        """The features of rows in the table's units."""
        if self.embedding is not None:
            return self.embedding.transform(values)
        values = self.rescaled(values)
        if not self.indicated:
            return values
        features = values[:, self.sources]
        cuts = {self.positions[name]: each for name, each in self.bands.items()}
        for position, categories in self.indicated.items():
            cells = values[:, [position]]
            levels = 1 + np.searchsorted(cuts[position], cells) if position in cuts else cells
            indicators = categories.indicator * (levels == categories.indicated)
            features[:, self.sources == position] = np.where(np.isnan(cells), np.nan, indicators)
        return features

    def inverse_transform(self, centers: np.ndarray) -> np.ndarray:
        """Centres in the table's units. A category gets its likeliest level. Profiles stay so."""
        if self.embedding is not None:
            return self.embedding.inverse_transform(centers)
        values = self._likeliest_levels(centers) if self.indicated else centers
        values = values.copy() if self.divisors is None else values * self.divisors
        for name, floor in {} if self.profiles else self.logarithms.items():
            position = self.positions[name]
            values[:, position] = floor * np.sinh(values[:, position])
        return self.wrapped(values)

    def _likeliest_levels(self, centers: np.ndarray) -> np.ndarray:
        values = centers[:, np.searchsorted(self.sources, np.arange(len(self.positions)))]
        for position, categories in self.indicated.items():
            shares = centers[:, self.sources == position] / categories.indicator
            if len(categories.levels) == 2:
                shares = np.hstack([1 - shares, shares])
            values[:, position] = shares.argmax(axis=1) + 1
        for name, cuts in self.bands.items():  # A band stands as the middle of its cuts.
            column = values[:, self.positions[name]]
            column[:] = np.interp(column - 1.5, np.arange(len(cuts)), cuts)
        return values


def _as_bands(cuts: tuple[float, ...]) -> Categories:
    spelt = [short_number(cut, 4) for cut in cuts]
    between = (f"{low} to {high}" for low, high in pairwise(spelt))
    return Categories((f"up to {spelt[0]}", *between, f"over {spelt[-1]}"))
