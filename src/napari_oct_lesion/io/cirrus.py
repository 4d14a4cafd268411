"""Zeiss Cirrus .img exports: bytes without a header, so the size tells the scan pattern."""

import re
from pathlib import Path

import numpy as np

from napari_oct_lesion.cube import Cube, Eye, Spacing
from napari_oct_lesion.errors import InputError, reading

_FIELD_UM = (6000, 2000, 6000)
_SHAPES = {67_108_864: (128, 1024, 512), 40_960_000: (200, 1024, 200)}
_EYE_FIELD = re.compile(r"_(OD|OS)_sn\d+", re.IGNORECASE)
_OTHER_PATTERN = re.compile(r"anterior[ _]?segment|angio(graphy)?[ _]?\d", re.IGNORECASE)


def read_cirrus(path: Path) -> Cube:
    if _OTHER_PATTERN.search(path.name):
        raise InputError(
            f"{path} is, by its name, an anterior-segment or angiography scan, not a retinal cube."
        )
    with reading(path, "a Cirrus cube"):
        size = path.stat().st_size
        if size not in _SHAPES:
            raise InputError(
                f"{path} has {size:,} bytes, but a Cirrus cube has 67,108,864 (512x128) or "
                "40,960,000 (200x200), so it is another scan type or an incomplete copy."
            )
        shape = _SHAPES[size]
        stored = np.fromfile(path, np.uint8).reshape(shape)
    eye = _eye(path.name)
    return Cube(
        np.ascontiguousarray(stored[:, ::-1, ::-1]),  # Each frame is stored turned by 180°.
        Spacing(*(field / count for field, count in zip(_FIELD_UM, shape, strict=True))),
        eye,
        path.stem,
        path,
        spacing_origin=f"Cirrus {shape[2]}x{shape[0]} scan pattern",
        eye_origin="Cirrus file name" if eye else None,
    )


def _eye(name: str) -> Eye | None:
    """Only the field before the serial number counts: a patient id may hold "OD" too."""
    fields = _EYE_FIELD.findall(name)
    if not fields:
        return None
    return "OD" if fields[-1].upper() == "OD" else "OS"
