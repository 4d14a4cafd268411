"""Carrying corrections to the B-scans around them. What is carried is never taken for truth."""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np
from scipy import ndimage

from napari_oct_lesion.cube import Cube, Floats, Lesion, Mask, Pixels, Region
from napari_oct_lesion.errors import InputError
from napari_oct_lesion.imaging.filters import gaussian
from napari_oct_lesion.imaging.frame import TYPICAL_FIELD_UM
from napari_oct_lesion.jobs import Progress, no_progress, tracked
from napari_oct_lesion.pseudolabels.level_set import assumed_pixel, refine
from napari_oct_lesion.review.session import Review
from napari_oct_lesion.study.bscan import BScan, Patch, Tool

_FLUIDS = (Lesion.IRF, Lesion.SRF)
_REACH_UM = (20.0, 100.0)
_REACH_HOLDS_UM = 150.0
_MAX_SHIFT_UM = 150.0


def carried(
    cube: Cube, bscans: Sequence[BScan], index: int, reach: int, progress: Progress = no_progress
) -> dict[int, Patch]:
    """The outline of one B-scan, fitted to up to `reach` B-scans on each side.

    It stops at a B-scan that the reviewer has settled herself.
    """
    if not bscans[index].record.protected:
        raise InputError("Correct or approve this B-scan first, then carry it to its neighbours.")
    patches = {}
    for direction in (-1, 1):
        mask = _whole(bscans[index], cube)
        targets = range(index + direction, index + direction * (reach + 1), direction)
        for target in tracked(targets, "Carrying the correction", progress):
            if not 0 <= target < len(bscans) or _settled(bscans[target]):
                break
            mask = _fitted(
                cube, target, _shifted(mask, _shift(cube, target - direction, target)), 1
            )
            patches[target] = Patch.of(mask)
    if not patches:
        raise InputError("There is no neighbouring B-scan that is still automatic.")
    return patches


def filled_in(
    cube: Cube, bscans: Sequence[BScan], index: int, progress: Progress = no_progress
) -> dict[int, Patch]:
    """Outlines for the gap between the two settled B-scans around `index`.

    If `index` is settled itself, the gap is the one before it, or else the one after it.
    """
    settled = [number for number, bscan in enumerate(bscans) if _settled(bscan)]
    gaps = [
        (first, last)
        for first, last in pairwise(settled)
        if first <= index <= last and last - first > 1
    ]
    if not gaps:
        raise InputError("Correct or approve a B-scan on each side of this one first.")
    first, last = gaps[0]
    drift = np.cumsum([0, *(_shift(cube, number, number + 1) for number in range(first, last))])
    start, end = _whole(bscans[first], cube), _shifted(_whole(bscans[last], cube), -drift[-1])
    distances = {
        lesion: (_signed_distance(start == lesion, cube), _signed_distance(end == lesion, cube))
        for lesion in Lesion
        if bscans[first].patch.areas[lesion] or bscans[last].patch.areas[lesion]
    }
    patches = {}
    for target in tracked(range(first + 1, last), "Filling in", progress):
        share = (target - first) / (last - first)
        mask = np.zeros_like(start)
        for lesion, (before, after) in distances.items():
            mask[_blend(before, after, share) > 0] = lesion
        expected = _shifted(mask, drift[target - first])
        patches[target] = Patch.of(
            _fitted(cube, target, expected, min(target - first, last - target))
        )
    return patches


def commit_patches(review: Review, patches: dict[int, Patch], tool: Tool) -> None:
    """One undo step. It checks again what is settled: the reviewer may have gone on working."""
    review.absorb_painting()
    review.commit(
        {
            index: review.corrected(index, patch, tool).but(label=review.bscans[index].record.label)
            for index, patch in patches.items()
            if not _settled(review.bscans[index])
        }
    )


def _settled(bscan: BScan) -> bool:
    record = bscan.record
    return record.is_truth or record.is_accepted or record.label is False


def _whole(bscan: BScan, cube: Cube) -> Mask:
    return bscan.patch.expanded(cube.data.shape[1:])


def _pixel(cube: Cube) -> tuple[float, float]:
    return cube.pixel_um or assumed_pixel(cube.data.shape[1:])


def _shift(cube: Cube, source: int, target: int) -> int:
    """By how many rows the eye moved between two B-scans."""
    before, after = (
        np.gradient(ndimage.gaussian_filter1d(cube.data[i].mean(axis=1), 2))
        for i in (source, target)
    )
    limit = min(round(_MAX_SHIFT_UM / _pixel(cube)[0]), len(before) // 4)
    match = np.correlate(np.pad(after, limit), before, "valid")
    return int(match.argmax()) - limit if match.max() > 0 else 0


def _shifted(mask: Mask, rows: int) -> Mask:
    padded = np.pad(mask, ((abs(rows), abs(rows)), (0, 0)))
    return padded[abs(rows) - rows :][: len(mask)]


def _fitted(cube: Cube, index: int, mask: Mask, bscans_away: int) -> Mask:
    """Let the level set find the fluid near where it is expected. Solid lesions are kept.

    The further away the outline was drawn, the more the pocket may differ from it.
    """
    step = cube.spacing.bscan if cube.spacing else TYPICAL_FIELD_UM[1] / len(cube.data)
    reach = np.multiply(_REACH_UM, np.clip(bscans_away * step / _REACH_HOLDS_UM, 1, 8))
    fitted = mask.copy()
    for lesion in _FLUIDS:
        expected = mask == lesion.value
        if expected.any():
            sigma = np.divide(reach, _pixel(cube))
            near = gaussian(expected.astype(np.float32), *sigma) > 0.05
            fluid = refine(cube.data[index], expected, pixel_um=cube.pixel_um, within=near)
            fitted[expected] = 0
            fitted[fluid & (fitted == 0)] = lesion
    return fitted


def _signed_distance(region: Region, cube: Cube) -> Floats | None:
    if not region.any():
        return None
    # In thin lesions, distances in depth would outweigh all others.
    sampling = (4 * _pixel(cube)[0], _pixel(cube)[1])
    inside, outside = (ndimage.distance_transform_edt(side, sampling) for side in (region, ~region))
    return np.asarray(inside - outside, np.float32)


def _blend(before: Floats | None, after: Floats | None, share: float) -> Pixels:
    """Where one end has no lesion, the other end's shrinks away towards it."""
    if before is None:
        return _blend(after, before, 1 - share)
    if after is None:
        return np.asarray(before - share * before.max())
    return (1 - share) * before + share * after
