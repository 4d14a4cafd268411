"""Resizing, with pixel centres aligned and without aliasing."""

import numpy as np
from PIL import Image

from napari_oct_lesion.cube import Floats, Pixels, Region


def resize(image: Pixels, shape: tuple[int, ...]) -> Floats:
    """Bilinear when enlarging; when shrinking, averages the pixels that merge."""
    pixels = np.ascontiguousarray(image, dtype=np.float32)
    if pixels.shape == shape:
        return pixels
    return np.array(Image.fromarray(pixels).resize((shape[1], shape[0]), Image.Resampling.BILINEAR))


def resize_and_threshold(values: Floats, shape: tuple[int, ...], level: float) -> Region:
    """`resize(values, shape) > level`, computed only around the values that exceed it."""
    region = np.zeros(shape, bool)
    above = values > level
    if not above.any():
        return region
    window, box = [], []
    for axis in (0, 1):
        hits = np.flatnonzero(above.any(axis=1 - axis))
        scale = shape[axis] / values.shape[axis]
        start = max(int((hits[0] - 1) * scale), 0)
        stop = min(int((hits[-1] + 2) * scale) + 1, shape[axis])
        window.append(slice(start, stop))
        box.append((start / scale, min(stop / scale, values.shape[axis])))
    (top, bottom), (left, right) = box
    part = region[tuple(window)]
    image = Image.fromarray(values)
    resized = image.resize(part.shape[::-1], Image.Resampling.BILINEAR, (left, top, right, bottom))
    part[:] = np.asarray(resized) > level
    return region
