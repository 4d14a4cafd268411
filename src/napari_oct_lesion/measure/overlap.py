"""Overlap of a mask with a reference, as counts that add up over B-scans."""

import math
from dataclasses import dataclass
from typing import Self

import numpy as np

from napari_oct_lesion.cube import Region


@dataclass(frozen=True)
class Overlap:
    """Pixel counts. Sum them for pooled figures; a ratio of nothing to nothing is NaN."""

    shared: int = 0
    found: int = 0
    true: int = 0

    @classmethod
    def of(cls, found: Region, true: Region) -> Self:
        return cls(*(int(np.count_nonzero(region)) for region in (found & true, found, true)))

    def __add__(self, other: Self) -> Self:
        return type(self)(
            self.shared + other.shared, self.found + other.found, self.true + other.true
        )

    @property
    def dice(self) -> float:
        return ratio(2 * self.shared, self.found + self.true)

    @property
    def ppv(self) -> float:
        """The share of what was found that is true; for a seed, the paper's precision."""
        return ratio(self.shared, self.found)

    @property
    def tpvf(self) -> float:
        """The share of the true lesion that was found."""
        return ratio(self.shared, self.true)

    @property
    def union(self) -> int:
        return self.found + self.true - self.shared

    @property
    def overlap(self) -> float:
        """Jaccard's ratio. With the over- and underestimated ratios it makes 1."""
        return ratio(self.shared, self.union)

    @property
    def overestimated(self) -> float:
        return ratio(self.found - self.shared, self.union)

    @property
    def underestimated(self) -> float:
        return ratio(self.true - self.shared, self.union)


def ratio(part: float, whole: float) -> float:
    return part / whole if whole else math.nan
