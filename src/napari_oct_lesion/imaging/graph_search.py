"""The retina's surfaces by graph search: the region labels that networks are trained on.

Known lesions steer the search, so it holds where image edges alone would not. All lengths are in
frame pixels.
"""

import numpy as np
from scipy import ndimage

from napari_oct_lesion.cube import Floats, Lesion, Mask, Pixels, Region
from napari_oct_lesion.imaging.filters import gaussian
from napari_oct_lesion.imaging.paths import FORBIDDEN, best_path
from napari_oct_lesion.imaging.retina import rpe_score, tissue_above

_RPE_REACH = 7
_WEAKEST_EDGE = 0.07
_LIFTED = 2.5


def search_surfaces(frame: Floats, lesions: Mask) -> tuple[Floats, Region]:
    """The rows of the ILM and of Bruch's membrane, (2, columns), and where each can be trusted."""
    frame = _without_borders(frame)
    bruch, bruch_is_sure = _bruch(frame, lesions)
    ilm, ilm_is_sure = _ilm(frame, lesions, bruch)
    return np.array([ilm, bruch], np.float32), np.array([ilm_is_sure, bruch_is_sure])


def _without_borders(frame: Floats) -> Floats:
    """Registration leaves white wedges, whose edges are the strongest in the image."""
    white = frame > 0.9
    border = np.minimum.accumulate(white) | np.minimum.accumulate(white[::-1])[::-1]
    return np.where(ndimage.binary_dilation(border, iterations=2), np.float32(0), frame)


def _rise(frame: Floats, across: float) -> Floats:
    """How much brighter it is just below each pixel than just above."""
    smoothed = np.pad(gaussian(frame, 1.0, across), ((1, 1), (0, 0)), "edge")
    return smoothed[2:] - smoothed[:-2]


def _lowest(region: Region) -> Pixels:
    """Each column's last row in the region, or -1."""
    return np.where(region.any(axis=0), len(region) - 1 - region[::-1].argmax(axis=0), -1)


def _smooth(path: Pixels, sigma: float) -> Pixels:
    return np.asarray(ndimage.gaussian_filter1d(path.astype(np.float32), sigma, mode="nearest"))


def _bruch(frame: Floats, lesions: Mask) -> tuple[Pixels, Region]:
    row, column = np.arange(len(frame))[:, None], np.arange(frame.shape[1])
    lowest = _lowest(lesions > 0)
    # A detachment or a neovascular complex is outlined down to the membrane itself.
    floor = _lowest(lesions >= Lesion.PED)
    rests = ndimage.binary_erosion(floor >= 0, iterations=2, border_value=1)
    fluid = _lowest(lesions == Lesion.SRF)

    score = rpe_score(frame)
    score = np.where(rests, -0.3 * np.abs(row - (floor - 2)), score)
    score -= 0.3 * np.maximum(lowest - 3 - row, 0)
    score -= 0.1 * np.maximum(row - fluid - _RPE_REACH, 0) * ((fluid >= 0) & (floor < 0))
    rpe = _smooth(best_path(score, 3, 0.08), 2)

    # The search runs on the frame flattened along the RPE, so that tilt costs nothing.
    guide = _smooth(rpe, 5)
    rows = guide + np.arange(-2, _RPE_REACH + 1, 0.5)[:, None]
    points = np.broadcast_arrays(rows, column)
    fall = ndimage.map_coordinates(-_rise(frame, 2.5), points, order=1, mode="nearest")
    score = np.where(rests, -0.05 * np.abs(rows - floor - 0.5), fall)
    path = best_path(score, 1, 0.06)
    bruch = _smooth(rows[path, column], 3)

    # Where the line arches up, it has followed the RPE over a detachment that nobody outlined.
    bend = np.polyval(np.polyfit(column, bruch, 2), column)
    lifted = ndimage.grey_closing(bruch - bend, 51, mode="nearest") - (bruch - bend) > _LIFTED
    weak = _smooth(fall[path, column], 5) < _WEAKEST_EDGE
    return bruch, rests | ~ndimage.binary_dilation(lifted | weak, iterations=6)


def _ilm(frame: Floats, lesions: Mask, bruch: Pixels) -> tuple[Pixels, Region]:
    row, column = np.arange(len(frame))[:, None], np.arange(frame.shape[1])
    rise = _rise(frame, 0.8)
    smoothed = gaussian(frame, 1.2, 1.5)
    # A membrane in the vitreous has an edge too, but no tissue beneath it.
    beneath = np.minimum(np.roll(smoothed, -4, axis=0), np.roll(smoothed, -8, axis=0))
    score = np.minimum(rise, 0.3) + 0.6 * np.minimum(beneath, 0.25) - 0.1 * tissue_above(smoothed)
    score[(row > bruch - 4) | np.maximum.accumulate(lesions > 0)] = FORBIDDEN
    path = best_path(score, 14, 0.003)
    weak = _smooth(rise[path, column], 3) < _WEAKEST_EDGE
    return _smooth(path, 1), ~ndimage.binary_dilation(weak, iterations=3)
