"""How a cube's voxels lie in its source file, so that a mask can be put back on them."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

Axes = tuple[int, int, int]


@dataclass(frozen=True, eq=False)
class Layout:
    """The file's array is taken with its slowest axis first.

    `axes` are the file's axes that become B-scan, depth and A-scan; `flipped` are the cube's axes
    that run backwards in the file. `affine` takes the file's (x, y, z) to NIfTI's world, in mm.
    """

    axes: Axes = (0, 1, 2)
    flipped: tuple[int, ...] = ()
    affine: NDArray[np.float64] | None = None

    @classmethod
    def of_volume(
        cls,
        shape: tuple[int, ...],
        steps: tuple[float, ...] | None,
        affine: NDArray[np.float64] | None = None,
    ) -> Self:
        """For formats that do not name their axes.

        Depth is the most finely sampled axis, or without a spacing the middle one. Of the other
        two, the B-scans are the more widely spaced, or else the fewer.
        """
        steps = steps or (1, 1, 1)
        depth = min((1, 2, 0), key=lambda axis: round(steps[axis], 6))
        bscan, ascan = sorted(
            {0, 1, 2} - {depth}, key=lambda axis: (-round(steps[axis], 6), shape[axis], axis)
        )
        return cls((bscan, depth, ascan), (), affine)

    def to_cube(self, stored: NDArray[Any]) -> NDArray[Any]:
        turned = np.flip(stored.transpose(self.axes), self.flipped)
        if self.axes[2] == 2:
            return np.ascontiguousarray(turned, stored.dtype.newbyteorder("="))
        # Transposed plane by plane, each stays in the cache: many times as fast as all at once.
        cube = np.empty(turned.shape, stored.dtype.newbyteorder("="))
        across = 1 if self.axes[0] == 2 else 0
        for target, plane in zip(*(np.moveaxis(a, across, 0) for a in (cube, turned)), strict=True):
            target[:] = np.ascontiguousarray(plane.T).T
        return cube

    def to_stored(self, array: NDArray[Any]) -> NDArray[Any]:
        return np.flip(array, self.flipped).transpose(np.argsort(self.axes))
