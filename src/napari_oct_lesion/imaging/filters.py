"""Filters compiled with numba: scipy's take longer than the whole level set."""

import numpy as np

from napari_oct_lesion.cube import Floats
from napari_oct_lesion.imaging.compiled import compiled


@compiled
def block_means(image: Floats, rows: int, columns: int) -> Floats:
    """Means over blocks of rows x columns; a remainder at the far edges is left out."""
    means = np.empty((image.shape[0] // rows, image.shape[1] // columns), np.float32)
    sums = np.empty(image.shape[1], np.float32)
    for y in range(means.shape[0]):
        sums[:] = 0
        for row in range(y * rows, (y + 1) * rows):
            for x in range(sums.size):
                sums[x] += image[row, x]
        for x in range(means.shape[1]):
            total = np.float32(0)
            for column in range(x * columns, (x + 1) * columns):
                total += sums[column]
            means[y, x] = total / (rows * columns)
    return means


def gaussian(image: Floats, sigma_rows: float, sigma_columns: float) -> Floats:
    """Gaussian smoothing; the edge pixels are repeated."""
    return _convolve(image, _gaussian_taps(sigma_rows), _gaussian_taps(sigma_columns))


def _gaussian_taps(sigma: float) -> Floats:
    radius = int(2.5 * sigma + 0.5)
    taps = np.exp(-0.5 * (np.arange(-radius, radius + 1) / max(sigma, 1e-3)) ** 2)
    return np.asarray(taps / taps.sum(), np.float32)


@compiled
def _convolve(image: Floats, row_taps: Floats, column_taps: Floats) -> Floats:
    rows, columns = image.shape
    pad = column_taps.size // 2
    smoothed = np.zeros((rows, columns), np.float32)
    line = np.empty(columns + 2 * pad, np.float32)
    middle = line[pad : pad + columns]
    for y in range(rows):
        line[:] = 0
        for tap in range(row_taps.size):
            source = image[min(max(y + tap - row_taps.size // 2, 0), rows - 1)]
            weight = row_taps[tap]
            for x in range(columns):
                middle[x] += weight * source[x]
        line[:pad] = middle[0]
        line[pad + columns :] = middle[-1]
        target = smoothed[y]
        for tap in range(column_taps.size):
            shifted, weight = line[tap:], column_taps[tap]
            for x in range(columns):
                target[x] += weight * shifted[x]
    return smoothed
