"""Lesion volumes. Without a known spacing there are none."""

import math
from collections.abc import Sequence

import numpy as np

from napari_oct_lesion.cube import Cube, Lesion, Mask, bscan_list, field_fault

CUBIC_UM_PER_NL = 1e6
MOST_UNREADABLE = 0.1
"""A blink or two leave the volume standing, with a warning. From this share on there is none."""


def scan_warning(unreadable: Sequence[int]) -> str:
    if not unreadable:
        return ""
    verb = "looks" if len(unreadable) == 1 else "look"
    return f"{bscan_list(unreadable)} {verb} upside down, very poor or not like a retina"


def spacing_warning(cube: Cube) -> str:
    """An entered spacing is used even where a file's would not be."""
    fault = cube.spacing and field_fault(cube.data.shape, cube.spacing)
    return f"check the spacing: {fault}" if fault else ""


def is_too_unreadable(cube: Cube, unreadable: Sequence[int]) -> bool:
    return len(unreadable) >= MOST_UNREADABLE * len(cube.data)


def why_no_volume(cube: Cube, unreadable: Sequence[int] = ()) -> str | None:
    """The reason that this cube gives no nanolitres, if there is one."""
    if is_too_unreadable(cube, unreadable):
        return scan_warning(unreadable)
    if len(cube.data) == 1:
        return "a single B-scan has no volume"
    if cube.incomplete or cube.spacing:
        return cube.incomplete
    return cube.spacing_fault or "the spacing is unknown"


def nanolitres(cube: Cube, voxels: int) -> float | None:
    if cube.spacing is None or why_no_volume(cube):
        return None
    return voxels * math.prod(cube.spacing) / CUBIC_UM_PER_NL


def count_voxels(mask: Mask, lesion: Lesion) -> int:
    value = np.uint8(lesion)
    return sum(int(np.count_nonzero(bscan == value)) for bscan in mask)


def volume_nl(cube: Cube, mask: Mask, lesion: Lesion = Lesion.SRF) -> float | None:
    """A lesion type's voxels times the voxel's size; None where `why_no_volume` has a reason."""
    return nanolitres(cube, count_voxels(mask, lesion))
