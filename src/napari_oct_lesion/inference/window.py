"""The part of a frame that a network is run on."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from napari_oct_lesion.cube import Floats
from napari_oct_lesion.imaging.frame import tissue_rows

_STRIDE = 32


@dataclass(frozen=True)
class Window:
    """The rows of a frame that hold tissue, padded to a size that every network accepts."""

    frame: Floats
    rows: slice
    pixels: Floats

    @classmethod
    def of(cls, frame: Floats) -> Self:
        tissue = tissue_rows(frame)
        height = _round_up(tissue.stop - tissue.start)
        top = max(min((tissue.start + tissue.stop - height) // 2, len(frame) - height), 0)
        rows = slice(top, min(top + height, len(frame)))
        pixels = frame[rows]
        if pixels.shape != (height, width := _round_up(frame.shape[1])):
            pixels = np.pad(pixels, ((0, height - len(pixels)), (0, 0)))
            pixels = np.pad(pixels, ((0, 0), (0, width - frame.shape[1])), "reflect")
        return cls(frame, rows, pixels)

    def unpadded(self, output: Floats) -> Floats:
        """A network's output as (class, row of the window, column)."""
        return np.ascontiguousarray(
            output[:, : self.rows.stop - self.rows.start, : self.frame.shape[1]]
        )


def _round_up(side: int) -> int:
    return max(-(-side // _STRIDE), 2) * _STRIDE
