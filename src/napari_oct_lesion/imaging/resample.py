"""Resizing, with pixel centres aligned and without aliasing."""

from functools import lru_cache

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from napari_oct_lesion.cube import Floats, Mask, Pixels, Region
from napari_oct_lesion.imaging.compiled import compiled

_LEVELS = 4095


def resize(image: Pixels, shape: tuple[int, ...]) -> Floats:
    """Bilinear when enlarging; when shrinking, averages the pixels that merge."""
    pixels = np.ascontiguousarray(image, dtype=np.float32)
    if pixels.shape == shape:
        return pixels
    return np.array(Image.fromarray(pixels).resize((shape[1], shape[0]), Image.Resampling.BILINEAR))


def resize_levels(image: Pixels, shape: tuple[int, int]) -> Floats:
    """As `resize`, after rounding to 4096 levels between the extremes; several times as fast."""
    pixels = np.ascontiguousarray(image, None if image.dtype == np.uint8 else np.float32)
    low, high = float(pixels.min()), float(pixels.max())
    scale = np.float32(_LEVELS / max(high - low, 1e-30))
    down, across = (_taps(old, new) for old, new in zip(pixels.shape, shape, strict=True))
    return _resize_levels(pixels, np.float32(low), scale, *down, *across)


@lru_cache(maxsize=32)
def _taps(old: int, new: int) -> tuple[NDArray[np.int64], Floats]:
    """For each new pixel, its first old one, and the weights of a triangle from there."""
    reach = max(old / new, 1)
    centres = (np.arange(new) + 0.5) * old / new - 0.5
    count = min(int(np.ceil(2 * reach)), old)
    first = np.clip(np.floor(centres - reach).astype(np.int64) + 1, 0, old - count)
    weights = np.maximum(
        1 - np.abs(first[:, None] + np.arange(count) - centres[:, None]) / reach, 0
    )
    return first, (weights / weights.sum(axis=1, keepdims=True)).astype(np.float32)


@compiled
def _resize_levels(
    image: Pixels,
    low: np.float32,
    scale: np.float32,
    tops: NDArray[np.int64],
    down: Floats,
    lefts: NDArray[np.int64],
    across: Floats,
) -> Floats:
    result = np.empty((len(tops), len(lefts)), np.float32)
    line = np.empty(image.shape[1], np.float32)
    for y in range(len(tops)):
        line[:] = 0
        for tap in range(down.shape[1]):
            source, weight = image[tops[y] + tap], down[y, tap]
            for x in range(line.size):
                # No 8-bit grey level falls on this rounding point, so float errors cannot tip one.
                line[x] += weight * np.floor((source[x] - low) * scale + np.float32(0.502))
        for x in range(len(lefts)):
            total = np.float32(0)
            for tap in range(across.shape[1]):
                total += across[x, tap] * line[lefts[x] + tap]
            result[y, x] = total
    return result


def resize_mask(mask: Mask, shape: tuple[int, ...]) -> Mask:
    """Each pixel takes the value that covers most of it."""
    values = np.flatnonzero(np.bincount(mask.ravel())).astype(np.uint8)
    return np.asarray(values[np.argmax([resize(mask == value, shape) for value in values], axis=0)])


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
