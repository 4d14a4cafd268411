"""Smooth random fields. Drawing fresh ones would take as long as the network's step."""

from functools import cache

import numpy as np
from numpy.random import Generator

from napari_oct_lesion.cube import Floats
from napari_oct_lesion.imaging.filters import gaussian

_STOCK_SHAPE = (2048, 2048)  # Larger than any frame.


@cache
def _stock(sigma_rows: float, sigma_columns: float) -> Floats:
    white = np.random.default_rng(0).standard_normal(_STOCK_SHAPE, np.float32)
    smooth = gaussian(white, sigma_rows, sigma_columns)
    return np.asarray(smooth / smooth.std())


def noise(shape: tuple[int, ...], sigma: tuple[float, float], random: Generator) -> Floats:
    """A field of unit variance, smoothed by `sigma` (rows, columns). Do not write to it."""
    stock = _stock(*sigma)
    top, left = random.integers(0, np.subtract(stock.shape, shape))
    return stock[top : top + shape[0], left : left + shape[1]]
