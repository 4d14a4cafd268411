"""The frame: a B-scan at the size and brightness that the networks work on."""

import numpy as np

from napari_oct_lesion.cube import Floats, Pixels
from napari_oct_lesion.imaging.filters import block_means
from napari_oct_lesion.imaging.resample import resize_levels

FRAME_SHAPE = (384, 384)
TYPICAL_FIELD_UM = (2000.0, 6000.0)
"""Depth and width of a macular B-scan. It sizes filters only, never a measurement."""

FRAME_PIXEL_UM = (TYPICAL_FIELD_UM[0] / FRAME_SHAPE[0], TYPICAL_FIELD_UM[1] / FRAME_SHAPE[1])
TRAINED_PIXEL_UM = ((3.8, 6.8), (10.0, 24.0))
VALUE_RANGE = (-0.25, 1.25)
_BLOCK = 4
_TISSUE_LEVEL = 0.22  # A detached retina can be this dim beside its pigment epithelium.
_MARGIN_ROWS = 16


def frame_shape(
    shape: tuple[int, ...],
    pixel_um: tuple[float, float] | None,
    nominal: tuple[int, int] = FRAME_SHAPE,
) -> tuple[int, int]:
    """The nominal size, unless a known spacing puts its pixels outside the trained range.

    So for ordinary macular scans, entering the spacing does not change the mask.
    """
    # A scan with few rows is usually cropped, not coarse, so it is not stretched.
    sides = [int(np.clip(shape[0], nominal[0] // 2, nominal[0])), nominal[1]]
    if pixel_um is not None:
        for axis, (finest, coarsest) in enumerate(TRAINED_PIXEL_UM):
            field = shape[axis] * pixel_um[axis]
            side = np.clip(sides[axis], field / coarsest, field / finest)
            sides[axis] = int(np.clip(side, 64, 4 * nominal[axis]))
    return sides[0], sides[1]


def grey_levels(image: Floats) -> tuple[float, float]:
    """The levels of the background and of the brightest tissue, unmoved by speckle."""
    blocks = block_means(image, _BLOCK, _BLOCK)
    # Black padding and burnt-in white borders are not part of the scan.
    padded = (blocks == blocks.min()) | (blocks == blocks.max())
    values = np.sort(blocks[~padded] if padded.mean() < 0.35 else blocks.ravel())
    return float(values[int(0.2 * values.size)]), float(values[int(0.995 * values.size)])


def normalise(image: Floats) -> Floats:
    """Put the background at 0 and bright tissue at 1, whatever the device or bit depth."""
    dark, bright = grey_levels(image)
    if bright <= dark:
        return np.zeros_like(image)
    scaled = (image - np.float32(dark)) * np.float32(1 / (bright - dark))
    return np.clip(scaled, *VALUE_RANGE, out=scaled)


def to_frame(
    bscan: Pixels,
    pixel_um: tuple[float, float] | None = None,
    nominal: tuple[int, int] = FRAME_SHAPE,
) -> Floats:
    """Resample and normalise a B-scan. Copies at other bit depths give the very same frame."""
    return normalise(resize_levels(bscan, frame_shape(bscan.shape, pixel_um, nominal)))


def tissue_rows(frame: Floats) -> slice:
    """The rows from the first bright tissue to the last, with a margin. Fluid lies within."""
    blocks = block_means(frame, _BLOCK, 2 * _BLOCK)
    bright = np.flatnonzero(blocks.max(axis=1) > _TISSUE_LEVEL)
    if bright.size == 0:
        return slice(0, len(frame))
    # Below the retina only broad tissue counts: devices burn thin icons in there.
    broad = 2 * np.flatnonzero(block_means(blocks, 2, 5).max(axis=1) > _TISSUE_LEVEL) + 1
    top, bottom = int(bright[0]), int((broad if broad.size else bright)[-1]) + 1
    return slice(
        max(top * _BLOCK - _MARGIN_ROWS, 0), min(bottom * _BLOCK + _MARGIN_ROWS, len(frame))
    )
