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


def _parts(region: Region) -> Iterator[tuple[slice, slice, Region]]:
    """Each connected part: the rows and columns of its box, and its pixels there."""
    rows = np.flatnonzero(region.any(axis=1))
    if rows.size:
        parts, _ = ndimage.label(region[rows[0] : rows[-1] + 1])
        for number, (down, across) in enumerate(ndimage.find_objects(parts), start=1):
            in_frame = slice(down.start + rows[0], down.stop + rows[0])
            yield in_frame, across, parts[down, across] == number


def vet_fluid(shares: Floats, lesions: tuple[Lesion, ...], bruch: Floats) -> None:
    """A pocket of SRF that is nowhere near certain is dropped.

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
        if floats or fluid[pocket].max() < _LEAST_PEAK:
            fluid[pocket] = 0


def settle_solids(shares: Floats, lesions: tuple[Lesion, ...]) -> None:
    """PED and CNV look alike. A lump that is partly each becomes wholly what most of it is."""
    ped, cnv = (shares[lesions.index(kind)] for kind in (Lesion.PED, Lesion.CNV))
    if ped.max() > 0.25 < cnv.max():
        for down, across, lump in _parts(ped + cnv > 0.5):
            less, more = sorted((ped[down, across], cnv[down, across]), key=lambda s: s[lump].sum())
            more[lump] += less[lump]
            less[lump] = 0
