"""Which B-scans most need a look."""

from collections.abc import Sequence

import numpy as np

from napari_oct_lesion.cube import Floats, Lesion
from napari_oct_lesion.study.bscan import BScan

_WORTH_A_LOOK = 1e-4  # Of a B-scan's area: about 1200 µm².
_SPECK = 5e-4
_UNCERTAINTY_WEIGHT = 0.5


def heights(bscans: Sequence[BScan], columns: int) -> Floats:
    """The en-face maps of lesion thickness, in rows: (lesion type, B-scan, A-scan)."""
    rows = np.zeros((len(Lesion), len(bscans), columns), np.float32)
    for index, bscan in enumerate(bscans):
        rows[:, index, bscan.patch.box[1]] = bscan.patch.heights
    return rows


def doubt(bscans: Sequence[BScan], shape: tuple[int, ...]) -> Floats:
    """For each B-scan, an estimate of the share of its area that is wrongly outlined.

    It adds the model's uncertainty to the thickness that lies outside the range of the two
    neighbours. Thickness, unlike overlap, does not mind the eye moving between B-scans.
    """
    own = heights(bscans, shape[2]).sum(axis=0)
    padded = np.pad(own, ((1, 1), (0, 0)), "reflect")
    expected = np.clip(
        own, np.minimum(padded[:-2], padded[2:]), np.maximum(padded[:-2], padded[2:])
    )
    disagreement = np.abs(own - expected).sum(axis=1) / (shape[1] * shape[2])
    uncertainty = np.array([bscan.record.uncertainty for bscan in bscans])
    # Labelled "yes", yet nothing is outlined.
    contradicted = [bool(bscan.record.label) and not bscan.patch.has_srf for bscan in bscans]
    # However small, a speck decides whether a cube is dry.
    area = own.sum(axis=1) / (shape[1] * shape[2])
    speck = (area > 0) & (area < _SPECK)
    score = disagreement + _UNCERTAINTY_WEIGHT * uncertainty + contradicted + _WORTH_A_LOOK * speck
    unreadable = np.array([bscan.record.is_flagged for bscan in bscans])
    return np.asarray(score + unreadable, np.float32)


def _is_settled(bscan: BScan) -> bool:
    record = bscan.record
    dry = record.label is False and bscan.patch.is_empty
    return not record.is_flagged and (record.truths >= record.lesions or dry)


def doubtful(bscans: Sequence[BScan], shape: tuple[int, ...]) -> list[int]:
    """The B-scans that are in doubt and that the reviewer has not settled, the worst first."""
    scores = doubt(bscans, shape)
    return [
        int(index)
        for index in np.argsort(-scores, kind="stable")
        if scores[index] > _WORTH_A_LOOK and not _is_settled(bscans[index])
    ]
