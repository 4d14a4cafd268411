"""Partial labels: for each pixel, the set of classes that it may be, as the bits of one byte.

So a lesion type that nobody outlined, a doubtful pixel and an uncertain surface are all the same
thing, a set of more than one class, and none of them is taught as background.
"""

from collections.abc import Collection, Iterable

import numpy as np

from napari_oct_lesion.cube import Floats, Lesion, Mask, Region

VITREOUS, IRF, SRF, PED, CNV, RETINA, CHOROID, FOREIGN = (np.uint8(1 << bit) for bit in range(8))
BITS = {
    "vitreous": VITREOUS,
    "IRF": IRF,
    "SRF": SRF,
    "PED": PED,
    "CNV": CNV,
    "retina": RETINA,
    "choroid": CHOROID,
    "foreign": FOREIGN,
}
LESIONS = IRF | SRF | PED | CNV
INNER = LESIONS | RETINA
OUTER = VITREOUS | CHOROID
ANYTHING = INNER | OUTER

_UNSURE_ROWS = 24


def bits_of(lesions: Iterable[Lesion]) -> np.uint8:
    return np.uint8(sum(int(BITS[lesion.name]) for lesion in set(lesions)))


def labels_from(mask: Mask, known: Collection[Lesion], surfaces: Floats, sure: Region) -> Mask:
    """From a frame's lesions, of which only the `known` types were looked for, and its surfaces."""
    row = np.arange(len(mask))[:, None]
    (ilm, bruch), (ilm_slack, bruch_slack) = surfaces, np.where(sure, 0, _UNSURE_ROWS)
    tissue = RETINA | (LESIONS & ~bits_of(known))
    labels = (
        VITREOUS * (row < ilm + ilm_slack)
        | tissue * ((row >= ilm - ilm_slack) & (row <= bruch + bruch_slack))
        | CHOROID * (row > bruch - bruch_slack / 4)
    )
    return np.where(mask > 0, np.uint8(1) << mask, labels).astype(np.uint8)
