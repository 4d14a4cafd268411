"""Where the retina lies in a B-scan."""

import numpy as np
from numpy.typing import NDArray
from scipy.ndimage import gaussian_filter1d, grey_closing, label, median_filter

from napari_oct_lesion.cube import Floats, Region
from napari_oct_lesion.imaging.filters import block_means, gaussian
from napari_oct_lesion.imaging.paths import best_path

_THINNEST_RETINA = 2.5


def rpe_line(frame: Floats) -> Floats:
    """For each column of a frame, the row of the retinal pigment epithelium's centre."""
    path = best_path(rpe_score(frame), 3, 0.05)
    return np.asarray(gaussian_filter1d(path.astype(np.float32), 2.0, mode="nearest"))


def rpe_score(frame: Floats) -> Floats:
    """How much each pixel looks like the pigment epithelium."""
    smoothed = gaussian(frame, 1.2, 2.0)
    # Of the parallel outer bands, the RPE is the one with darker tissue beneath.
    beneath = np.roll(gaussian(frame, 2.0, 2.0), -7, axis=0)
    # The nerve fibre layer is as bright, but has no tissue above it.
    return np.asarray((smoothed - 0.35 * beneath) * np.clip(tissue_above(smoothed) / 6, 0, 1))


def in_vitreous(region: Region, frame: Floats) -> Region:
    """The connected parts of a region that have no retina above them, or only a thin membrane."""
    rows = np.flatnonzero(region.any(axis=1))
    result = np.zeros_like(region)
    if rows.size:
        band = slice(rows[0], rows[-1] + 1)
        parts, _ = label(region[band])
        y, x = np.nonzero(parts)
        above = tissue_above(block_means(frame, 4, 8)) * 4
        roofed = (
            above[
                np.minimum((y + rows[0]) // 4, len(above) - 1),
                np.minimum(x // 8, above.shape[1] - 1),
            ]
            > _THINNEST_RETINA
        )
        # A large detachment may leave the scan at the top, so part of a roof is enough.
        roofless = np.bincount(parts[y, x], roofed) < 0.25 * np.bincount(parts[y, x])
        result[y + rows[0], x] = roofless[parts[y, x]]
    return result


def tissue_above(smoothed: Floats) -> Floats:
    """A measure that grows by 0.4 for each row of bright tissue, and not at all in the vitreous."""
    return np.cumsum(np.clip(smoothed - 0.1, 0, 0.4), axis=0)


def retina_bounds(
    bscan: Floats, pixel_um: tuple[float, float]
) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
    """For each column, the first row of the retina and the row after its last.

    They are quick, and err outwards: near the inner limiting membrane, and at or below
    Bruch's membrane.
    """
    rows, columns = bscan.shape
    tall = int(np.clip(round(12 / pixel_um[0]), 1, rows // 8))
    wide = int(np.clip(round(60 / pixel_um[1]), 1, columns // 8))
    coarse = gaussian(block_means(bscan, tall, wide), 0.8, 0.8)
    darkest, dark, bright = np.percentile(coarse, [0, 20, 99.5])
    if bright - dark < 0.3 * (bright - darkest):  # Cropped so tightly that no vitreous is left.
        dark = darkest
    contrast = coarse - dark
    peak = contrast.max(axis=0)
    first = np.argmax(contrast >= 0.25 * peak, axis=0)
    last = len(coarse) - np.argmax(contrast[::-1] >= 0.55 * peak, axis=0)
    # Bruch's membrane runs on beneath detachments and shadows.
    last = grey_closing(median_filter(last, 5, mode="nearest"), 41, mode="nearest")
    first = median_filter(first, 5, mode="nearest")
    centres = (np.arange(coarse.shape[1]) + 0.5) * wide - 0.5
    top, bottom = (np.interp(np.arange(columns), centres, line) * tall for line in (first, last))
    return top.astype(np.int64), np.where(bottom > rows - tall, rows, bottom).astype(np.int64)
