"""Where the foveal pit is."""

from dataclasses import dataclass

import numpy as np
from scipy import ndimage

from napari_oct_lesion.cube import Floats, Spacing

_GRID_UM = 50.0
_PIT_UM, _RIM_UM = 130.0, 600.0
_FIXATION_UM = 1500.0
_SHALLOWEST_PIT_UM = 15.0


@dataclass(frozen=True)
class Fovea:
    """As a (fractional) B-scan and A-scan. `origin` says how it was placed."""

    bscan: float
    ascan: float
    origin: str


def find_fovea(tissue_um: Floats, spacing: Spacing) -> Fovea:
    """The deepest dip of the retina's own thickness, lesions aside, near the scan's centre.

    Without a dip, as in oedema, it is the centre: that is where the patient was looking.
    """
    steps = np.array([spacing.bscan, spacing.ascan])
    centre = (np.array(tissue_um.shape) - 1) / 2
    known = np.isfinite(tissue_um)
    if known.any():
        counts = np.floor(centre * steps / _GRID_UM).astype(int)
        offsets = np.array(np.meshgrid(*(np.arange(-n, n + 1) for n in counts), indexing="ij"))
        points = centre[:, None, None] + offsets * _GRID_UM / steps[:, None, None]
        filled = np.where(known, tissue_um, np.median(tissue_um[known]))
        grid = ndimage.map_coordinates(filled, points, order=1, mode="nearest")
        pit, rim = (ndimage.gaussian_filter(grid, um / _GRID_UM) for um in (_PIT_UM, _RIM_UM))
        dip = np.where(np.hypot(*offsets) * _GRID_UM <= _FIXATION_UM, rim - pit, 0)
        if dip.max() > _SHALLOWEST_PIT_UM:
            bscan, ascan = points.reshape(2, -1)[:, dip.argmax()]
            return Fovea(float(bscan), float(ascan), "found automatically")
    return Fovea(float(centre[0]), float(centre[1]), "scan centre (no pit found)")
