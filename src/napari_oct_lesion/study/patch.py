"""A B-scan's mask, kept as the box around its lesions."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np

from napari_oct_lesion.cube import Lesion, Mask, Pixels, Region


@dataclass(frozen=True, eq=False)
class Patch:
    """The smallest box that holds a B-scan's lesions. It is never changed, so threads share it."""

    top: int
    left: int
    pixels: Mask

    @classmethod
    def of(cls, mask: Pixels) -> Self:
        rows = np.flatnonzero(mask.any(axis=1))
        if rows.size == 0:
            return cls(0, 0, np.zeros((0, 0), np.uint8))
        band = mask[rows[0] : rows[-1] + 1]
        columns = np.flatnonzero(band.any(axis=0))
        pixels = band[:, columns[0] : columns[-1] + 1].astype(np.uint8)
        return cls(int(rows[0]), int(columns[0]), pixels)

    @property
    def box(self) -> tuple[slice, slice]:
        rows, columns = self.pixels.shape
        return slice(self.top, self.top + rows), slice(self.left, self.left + columns)

    @property
    def is_empty(self) -> bool:
        return self.pixels.size == 0

    @cached_property
    def areas(self) -> dict[Lesion, int]:
        """The number of pixels of each lesion type."""
        return {kind: int(np.count_nonzero(self.pixels == kind.value)) for kind in Lesion}

    @cached_property
    def heights(self) -> Pixels:
        """For each lesion type, the number of its pixels in each column of the box."""
        return np.array(
            [(self.pixels == kind.value).sum(axis=0, dtype=np.int16) for kind in Lesion]
        )

    def paste(self, mask: Mask) -> Mask:
        """Make `mask` show this patch alone."""
        if np.count_nonzero(mask):  # Untouched pages of a new cube then take no memory.
            mask[:] = 0
        mask[self.box] = self.pixels
        return mask

    def expanded(self, shape: tuple[int, ...]) -> Mask:
        """The whole B-scan's mask."""
        return self.paste(np.zeros(shape, np.uint8))

    @property
    def has_srf(self) -> bool:
        return self.areas[Lesion.SRF] > 0

    def without(self, lesion: Lesion) -> Self:
        inner = self.of(np.where(self.pixels == lesion.value, 0, self.pixels))
        return replace(inner, top=self.top + inner.top, left=self.left + inner.left)

    def with_lesion(self, lesion: Lesion, region: Region) -> Self:
        """This region in place of the type's own. The other types keep their pixels."""
        mask = self.without(lesion).expanded(region.shape)
        mask[region & (mask == 0)] = lesion
        return self.of(mask)

    def matches(self, mask: Mask) -> bool:
        same_count = np.count_nonzero(mask) == np.count_nonzero(self.pixels)
        return bool(same_count) and np.array_equal(mask[self.box], self.pixels)


EMPTY = Patch(0, 0, np.zeros((0, 0), np.uint8))
