"""Lesion volumes. Without a known spacing there are none."""

import math

import numpy as np

from napari_oct_lesion.cube import Cube, Lesion, Mask

_CUBIC_UM_PER_NL = 1e6


def why_no_volume(cube: Cube) -> str | None:
    """The reason that this cube gives no nanolitres, if there is one."""
    if len(cube.data) == 1:
        return "a single B-scan has no volume"
    if cube.spacing is None:
        return "the spacing is unknown"
    return cube.incomplete


def nanolitres(cube: Cube, voxels: int) -> float | None:
    if cube.spacing is None or why_no_volume(cube):
        return None
    return voxels * math.prod(cube.spacing) / _CUBIC_UM_PER_NL


def count_voxels(mask: Mask, lesion: Lesion) -> int:
    value = np.uint8(lesion)
    return sum(int(np.count_nonzero(bscan == value)) for bscan in mask)


def volume_nl(cube: Cube, mask: Mask, lesion: Lesion = Lesion.SRF) -> float | None:
    """A lesion type's voxels times the voxel's size; None where `why_no_volume` has a reason."""
    return nanolitres(cube, count_voxels(mask, lesion))
