"""Exporting a case as it stands."""

from collections.abc import Sequence
from pathlib import Path

from napari_oct_lesion.cube import Cube
from napari_oct_lesion.errors import InputError
from napari_oct_lesion.export import Provenance, export_mask
from napari_oct_lesion.study.bscan import BScan, stacked
from napari_oct_lesion.study.case import CaseRecord


def require_outlines(cube: Cube, bscans: Sequence[BScan]) -> None:
    if waiting := sum(not bscan.record.has_outline for bscan in bscans):
        raise InputError(
            f"{waiting} B-scans of {cube.name} have no outline yet, so the volume would be too "
            "small; press Segment, and let it finish."
        )


def export_case(folder: Path, cube: Cube, bscans: Sequence[BScan], case: CaseRecord) -> Path:
    """Write the mask and the volumes."""
    require_outlines(cube, bscans)
    records = [bscan.record for bscan in bscans]
    statuses = [record.status for record in records]
    models = " + ".join(sorted({record.model for record in records if record.model}))
    provenance = Provenance(
        models,
        statuses.count("corrected"),
        statuses.count("approved"),
        case.patient,
        case.visit.isoformat() if case.visit else "",
        " + ".join(sorted({record.reviewer for record in records if record.reviewer})),
    )
    return export_mask(folder, cube, stacked(bscans, cube.data.shape), provenance)
