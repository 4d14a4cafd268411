"""The inner limiting membrane (ILM) and Bruch's membrane of a B-scan.

They are an array (2, A-scans) of rows, the ILM first and never below Bruch's membrane. A pixel is
in the retina if its row lies between them, both included.
"""

import numpy as np
from scipy.ndimage import gaussian_filter1d

from napari_oct_lesion.cube import Floats, Region
from napari_oct_lesion.imaging.compiled import compiled
from napari_oct_lesion.imaging.paths import best_path

_BRUCH_SMOOTHING = 3.0
_SUBPIXEL_ROWS = 3


def resize_surfaces(surfaces: Floats, old: tuple[int, ...], new: tuple[int, ...]) -> Floats:
    """From a B-scan of one shape to the same B-scan at another."""
    columns = (np.arange(new[1]) + 0.5) * old[1] / new[1] - 0.5
    rows = np.array([np.interp(columns, np.arange(old[1]), line) for line in surfaces])
    return np.asarray((rows + 0.5) * new[0] / old[0] - 0.5, np.float32)


def between(surfaces: Floats, rows: int) -> Region:
    row = np.arange(rows, dtype=np.float32)[:, None]
    return np.asarray((row >= surfaces[0]) & (row <= surfaces[1]))


def surfaces_from_regions(above_ilm: Floats, below_bruch: Floats) -> Floats:
    """The two unbroken lines that disagree least with a network's probabilities."""
    # The ILM's level is below a half: debris in the vitreous is then easier to leave above the
    # retina than a stretch of vitreous is to take in.
    ilm, bruch = (
        _to_subpixel(above, best_path(_agreement(above, level), steepest, step_cost))
        for above, level, steepest, step_cost in (
            (above_ilm, 0.35, 24, 0.01),
            (1 - below_bruch, 0.5, 5, 0.25),
        )
    )
    bruch = gaussian_filter1d(bruch, _BRUCH_SMOOTHING, mode="nearest")
    return np.array([np.minimum(ilm, bruch), bruch], np.float32)


@compiled
def _agreement(above: Floats, level: float) -> Floats:
    """How well a line just over each row parts what is `above` from the rest."""
    score = np.zeros((above.shape[0] + 1, above.shape[1]), np.float32)
    for y in range(above.shape[0]):
        for x in range(above.shape[1]):
            score[y + 1, x] = score[y, x] + 2 * (above[y, x] - level)
    return score


def _to_subpixel(above: Floats, path: np.ndarray) -> Floats:
    rows = path + np.arange(-_SUBPIXEL_ROWS, _SUBPIXEL_ROWS)[:, None]
    near = above[np.clip(rows, 0, len(above) - 1), np.arange(above.shape[1])]
    line = path - _SUBPIXEL_ROWS + near.sum(axis=0) - 0.5
    return np.asarray(np.clip(line, -0.5, len(above) - 0.5), np.float32)
