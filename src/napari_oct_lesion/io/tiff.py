"""TIFF stacks in, and masks out."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager
from logging.handlers import BufferingHandler
from pathlib import Path

import numpy as np
import tifffile

from napari_oct_lesion.cube import Cube, Mask, Spacing, check_shape
from napari_oct_lesion.errors import InputError, reading
from napari_oct_lesion.io.grey import to_grey

SUFFIXES = (".tif", ".tiff")
MASK_ENDING = "_mask.tif"
_MICRONS = {"um": 1, "µm": 1, "\\u00b5m": 1, "micron": 1, "microns": 1, "mm": 1000}


def read_tiff(path: Path) -> Cube:
    with _opened(path) as file:
        shape = _stack_shape(file, path)
        check_shape(shape, path)
        parts = [series.asarray() for series in file.series]
        pixels = parts[0] if len(parts) == 1 else np.stack(parts)
        axes = file.series[0].axes
        if _is_colour(file):
            pixels = to_grey(np.moveaxis(pixels, axes.index("S") - len(axes), -1))
        data = pixels.reshape(shape).astype(pixels.dtype.newbyteorder("="), copy=False)
        spacing = _imagej_spacing(file)
    origin = "ImageJ TIFF tags" if spacing else None
    return Cube(data, spacing, None, path.stem, path, spacing_origin=origin)


def tiff_shape(path: Path) -> tuple[int, ...]:
    """(B-scans, depth, A-scans), from the header alone."""
    with _opened(path) as file:
        return _stack_shape(file, path)


@contextmanager
def _opened(path: Path) -> Iterator[tifffile.TiffFile]:
    """tifffile only logs that a file is cut short, and would return fewer B-scans."""
    complaints = BufferingHandler(capacity=10**6)
    complaints.setLevel(logging.ERROR)
    tifffile.logger().addHandler(complaints)
    try:
        with reading(path, "a TIFF"), tifffile.TiffFile(path) as file:
            yield file
    finally:
        tifffile.logger().removeHandler(complaints)
    if complaints.buffer:
        raise InputError(f"{path} is a damaged or incomplete TIFF, so B-scans may be missing.")


def _is_colour(file: tifffile.TiffFile) -> bool:
    """tifffile stores a stack of three or four B-scans as colour planes unless told not to."""
    series = file.series[0]
    return series.axes.endswith("S") or ("S" in series.axes and series.kind != "shaped")


def _stack_shape(file: tifffile.TiffFile, path: Path) -> tuple[int, ...]:
    if len({series.shape for series in file.series}) > 1:
        raise InputError(f"{path} holds images of different sizes, so it is not one cube.")
    series = file.series[0]
    sizes = [
        size
        for axis, size in zip(series.axes, series.shape, strict=True)
        if not (axis == "S" and _is_colour(file))
    ]
    stacked = [size for size in (len(file.series), *sizes[:-2]) if size > 1]
    if len(stacked) > 1:
        raise InputError(f"{path} has several channels or time points, so it is not one cube.")
    return (stacked[0] if stacked else 1, *sizes[-2:])


def _imagej_spacing(file: tifffile.TiffFile) -> Spacing | None:
    """Only a stated unit and all three distances count; 72 or 96 dpi is no spacing."""
    tags = file.imagej_metadata or {}
    units = [str(tags.get(key, tags.get("unit"))).lower() for key in ("zunit", "yunit", "unit")]
    across, down = file.pages.first.get_resolution()
    if "spacing" not in tags or not all(unit in _MICRONS for unit in units) or not across * down:
        return None
    steps = (float(tags["spacing"]), 1 / down, 1 / across)
    spacing = Spacing(*(step * _MICRONS[unit] for step, unit in zip(steps, units, strict=True)))
    return spacing if spacing.is_plausible() and steps != (1, 1, 1) else None


def write_tiff(path: Path, stack: Mask, spacing: Spacing | None) -> None:
    """A compressed stack that ImageJ opens at the right scale, if that is known."""
    scale = {} if spacing is None else {"spacing": spacing.bscan, "unit": "um"}
    tifffile.imwrite(
        path,
        stack,
        photometric="minisblack",
        compression="zlib",
        compressionargs={"level": 1},
        rowsperstrip=stack.shape[1],
        # An ImageJ stack of one B-scan would be read back without its first axis.
        imagej=len(stack) > 1,
        resolution=None if spacing is None else (1 / spacing.ascan, 1 / spacing.depth),
        resolutionunit="NONE",
        metadata={"axes": "ZYX", **scale},
    )
