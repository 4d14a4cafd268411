"""A locator's verdict on one B-scan, and the seed that it gives."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from napari_oct_lesion.cube import Floats, Mask, Region
from napari_oct_lesion.imaging.filters import gaussian
from napari_oct_lesion.imaging.resample import resize_and_threshold

_MIN_SPAN = 1.0


@dataclass(frozen=True, eq=False)
class Location:
    """`heatmap` covers the whole B-scan at the frame's size; its hottest pixel is 255."""

    heatmap: Mask
    probability: float
    has_lesion: bool

    @classmethod
    def from_activation(cls, activation: Floats, probability: float, has_lesion: bool) -> Self:
        """Scale from 0 to the maximum, as the paper does.

        Where the maximum is barely positive or not at all, the scale starts below it instead, so
        that a person's "yes" still finds the most likely place.
        """
        peak = float(activation.max())
        span = max(peak, min(_MIN_SPAN, (peak - float(activation.min())) / 2), 1e-6)
        scaled = np.maximum(activation - (peak - span), 0) * (255 / span)
        return cls(np.rint(scaled).astype(np.uint8), probability, has_lesion)

    def seed(self, threshold: float, shape: tuple[int, ...]) -> Region:
        """Where the heat exceeds `threshold` times its maximum, at the given size."""
        return resize_and_threshold(self.heatmap.astype(np.float32), shape, 255 * threshold)

    def surroundings(self, shape: tuple[int, ...]) -> Region:
        """All that has any heat, and about 25 µm above and below it and 150 µm beside it."""
        return resize_and_threshold(gaussian((self.heatmap > 0).astype("f4"), 3, 6), shape, 0.04)
