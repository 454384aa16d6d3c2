"""The settings of non-local means, as the methods that filter with it hold them."""

from dataclasses import dataclass, replace
from typing import Self

from fuzzymoo.clustering.data import Data
from fuzzymoo.common.checks import number_above
from fuzzymoo.filters.windows import Size, window_radii, window_reach

_STRENGTH = 30 / 255  # The MIFCA paper's h, as a share of the range.


@dataclass(frozen=True)
class NonLocalSettings:
    h: float | None = None
    """The filter's strength, in the image's units. By default 30/255 of the image's range."""
    patch_size: Size | None = None
    """By default 7, or 3 in a volume."""
    search_size: Size | None = None
    """By default 21, or 7 in a volume."""

    def __post_init__(self) -> None:
        if self.h is not None:
            number_above("h", self.h, 0, inclusive=True)
        if self.patch_size is not None:
            window_radii(self.patch_size, name="patch_size")
        if self.search_size is not None:
            window_radii(self.search_size, name="search_size")

    def with_filter_for(self, data: Data, span: float) -> Self:
        """These settings with the open ones filled in, for values that cover `span`."""
        patch_size, search_size = self.filter_sizes(data)
        h = _STRENGTH * span if self.h is None else self.h
        return replace(self, h=h, patch_size=patch_size, search_size=search_size)

    def filter_reach(self, data: Data) -> int:
        """How many pixels away one pass can look."""
        patch, search = (window_reach(size, len(data.values)) for size in self.filter_sizes(data))
        return 2 * patch + search  # Masked pixels in a patch are filled from a patch's distance.

    def filter_sizes(self, data: Data) -> tuple[Size, Size]:
        patch_size, search_size = (7, 21) if len(data.values) == 1 else (3, 7)
        return self.patch_size or patch_size, self.search_size or search_size
