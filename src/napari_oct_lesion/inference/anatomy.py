"""What is known of lesions, and that a network with a limited view cannot always see.

Each function changes the lesions' `shares`, which are (type, row, column).
"""

from collections.abc import Iterator

import numpy as np
from scipy import ndimage

from napari_oct_lesion.cube import Floats, Lesion, Region

_LEAST_PEAK = 0.95
_PIGMENT_EPITHELIUM_ROWS = 14
_LEAST_RESTING = 0.15
_FLANK_COLUMNS, _WIDEST_DIP_COLUMNS, _SUNKEN_ROWS = 12, 80, 3
_WALL_ROWS = 5
# In the frame's levels. Both lie beyond nearly all pockets of the training scans.
_BRIGHTEST_FLUID, _FAINTEST_WALL = 0.5, 0.18


def _parts(region: Region) -> Iterator[tuple[slice, slice, Region]]:
    """Each connected part: the rows and columns of its box, and its pixels there."""
    rows = np.flatnonzero(region.any(axis=1))
    if rows.size:
        parts, _ = ndimage.label(region[rows[0] : rows[-1] + 1])
        for number, (down, across) in enumerate(ndimage.find_objects(parts), start=1):
            in_frame = slice(down.start + rows[0], down.stop + rows[0])
            yield in_frame, across, parts[down, across] == number


def _looks_like_fluid(columns: Floats, top: int, pocket: Region) -> bool:
    """It is dark, and at least its roof or its floor is clearly brighter."""
    level = float(np.median(columns[top : top + len(pocket)][pocket]))
    outwards, across = np.arange(_WALL_ROWS)[:, None], np.arange(pocket.shape[1])
    roof = top + pocket.argmax(axis=0) - 1 - outwards
    floor = top + len(pocket) - pocket[::-1].argmax(axis=0) + outwards
    walls = columns[np.clip([roof, floor], 0, len(columns) - 1), across].mean(axis=1)
    return level < _BRIGHTEST_FLUID and np.median(walls, axis=1).max() > level + _FAINTEST_WALL


def vet_fluid(shares: Floats, lesions: tuple[Lesion, ...], bruch: Floats, pixels: Floats) -> None:
    """A pocket of SRF is dropped if it is nowhere near certain, or does not look like fluid.

    One that rests neither on the pigment epithelium nor on a lesion beneath is a cyst, if the
    model knows those.
    """
    of = dict(zip(lesions, shares, strict=True))
    for down, across, pocket in _parts(of[Lesion.SRF] > 0.25):
        fluid, floats = of[Lesion.SRF][down, across], False
        if len(lesions) == len(Lesion):
            floor = down.stop - pocket[::-1].argmax(axis=0)
            solid = (of[Lesion.PED][:, across] + of[Lesion.CNV][:, across]).sum(axis=0)
            floats = (
                np.mean(bruch[across] - floor - solid < _PIGMENT_EPITHELIUM_ROWS) < _LEAST_RESTING
            )
        if floats:
            of[Lesion.IRF][down, across][pocket] += fluid[pocket]
        sure = fluid[pocket].max() >= _LEAST_PEAK
        if floats or not (sure and _looks_like_fluid(pixels[:, across], down.start, pocket)):
            fluid[pocket] = 0


def drop_sunken(ped: Floats, bruch: Floats) -> None:
    """A PED rises from Bruch's membrane. A small one that hangs below its course is choroid.

    The membrane, which was drawn down around it, is changed too.
    """
    for down, across, _ in _parts(ped > 0.25):
        left, right = across.start - _FLANK_COLUMNS, across.stop + _FLANK_COLUMNS
        if left >= 0 and right <= len(bruch) and right - left < _WIDEST_DIP_COLUMNS:
            course = np.linspace(bruch[left], bruch[right - 1], right - left)
            if (down.start + down.stop) / 2 > course.mean() + _SUNKEN_ROWS:
                ped[down, across] = 0
                bruch[left:right] = np.minimum(bruch[left:right], course)


def settle_solids(shares: Floats, lesions: tuple[Lesion, ...]) -> None:
    """PED and CNV look alike. A lump that is partly each becomes wholly what most of it is."""
    ped, cnv = (shares[lesions.index(kind)] for kind in (Lesion.PED, Lesion.CNV))
    if ped.max() > 0.25 < cnv.max():
        for down, across, lump in _parts(ped + cnv > 0.5):
            less, more = sorted((ped[down, across], cnv[down, across]), key=lambda s: s[lump].sum())
            more[lump] += less[lump]
            less[lump] = 0
