"""How an en-face map has changed between two visits."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.ndimage import map_coordinates

from napari_oct_lesion.cube import Cube, Floats
from napari_oct_lesion.measure.etdrs import RADII_UM, superior_is_last
from napari_oct_lesion.measure.fovea import Fovea

_STEP_UM = 25


@dataclass(frozen=True)
class Placement:
    """Where a cube's en-face pixels lie around its fovea, as the picture is drawn."""

    fovea: Fovea
    bscan_um: float
    ascan_um: float

    @classmethod
    def of(cls, cube: Cube, fovea: Fovea) -> Self:
        assert cube.spacing is not None
        downwards = -1 if superior_is_last(cube) else 1
        return cls(fovea, downwards * cube.spacing.bscan, cube.spacing.ascan)

    def around_fovea(self, values: Floats) -> Floats:
        """The map on a square of 6 mm that is the same for every visit; NaN beyond the scan."""
        um = np.arange(-RADII_UM[-1], RADII_UM[-1], _STEP_UM) + _STEP_UM / 2
        y, x = np.meshgrid(
            self.fovea.bscan + um / self.bscan_um,
            self.fovea.ascan + um / self.ascan_um,
            indexing="ij",
        )
        inside = (y > -0.5) & (y < len(values) - 0.5) & (x > -0.5) & (x < values.shape[1] - 0.5)
        sampled = map_coordinates(values, (y, x), order=1, mode="nearest")
        return np.where(inside, sampled, np.float32(np.nan))
