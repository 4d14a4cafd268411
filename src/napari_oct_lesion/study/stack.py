"""What a case's B-scans say together."""

from collections.abc import Sequence

import numpy as np

from napari_oct_lesion.analysis import Analysis
from napari_oct_lesion.cube import Floats, Lesion, Mask
from napari_oct_lesion.study.bscan import BScan


def stacked(bscans: Sequence[BScan], shape: tuple[int, ...]) -> Mask:
    """The whole cube's mask."""
    mask = np.zeros(shape, np.uint8)
    for bscan, pixels in zip(bscans, mask, strict=True):
        bscan.patch.paste(pixels)
    return mask


def stacked_surfaces(bscans: Sequence[BScan], columns: int) -> Floats:
    unknown = np.full((2, columns), np.nan, np.float32)
    # Approving a B-scan that the model could not read vouches for its lesions, not for its lines.
    return np.stack(
        [
            unknown
            if b.surfaces is None or (b.record.unreadable and not b.record.surfaces_drawn)
            else b.surfaces
            for b in bscans
        ]
    )


def flagged(bscans: Sequence[BScan]) -> tuple[int, ...]:
    return tuple(index for index, bscan in enumerate(bscans) if bscan.record.is_flagged)


def measurable(bscans: Sequence[BScan]) -> tuple[Lesion, ...]:
    """The types that were looked for in every B-scan, or that only the reviewer has drawn."""

    def is_whole(lesion: Lesion) -> bool:
        sought = [lesion in bscan.record.lesions for bscan in bscans]
        return all(sought) or (not any(sought) and any(b.patch.areas[lesion] for b in bscans))

    return tuple(filter(is_whole, Lesion))


def analysis_of(bscans: Sequence[BScan], shape: tuple[int, ...]) -> Analysis:
    surfaces = stacked_surfaces(bscans, shape[2])
    return Analysis(stacked(bscans, shape), measurable(bscans), surfaces, flagged(bscans))
