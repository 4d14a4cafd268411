"""The types that every part shares. Axes are (B-scan, depth, A-scan), vitreous at the top."""

import hashlib
import math
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from enum import IntEnum
from functools import cached_property
from pathlib import Path
from typing import Any, Literal, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from napari_oct_lesion.errors import InputError

Pixels = NDArray[Any]
Floats = NDArray[np.float32]
Region = NDArray[np.bool_]
Mask = NDArray[np.uint8]
Eye = Literal["OD", "OS"]

ENTERED = "entered by the user"
MIN_BSCAN_SIDE = 16
MAX_BSCAN_SIDE = 8192
MAX_VOXELS = 2**31
PIXEL_LIMITS_UM = (0.1, 200.0)


class Lesion(IntEnum):
    """Mask values; 0 is background. 1 to 3 are those of the RETOUCH challenge."""

    IRF = 1
    SRF = 2
    PED = 3
    CNV = 4


LESION_NAMES = {
    Lesion.SRF: "Subretinal fluid",
    Lesion.IRF: "Intraretinal fluid",
    Lesion.PED: "Pigment epithelial detachment",
    Lesion.CNV: "Neovascular tissue",
}
LESION_COLOURS = {
    Lesion.IRF: (240, 228, 66),
    Lesion.SRF: (40, 200, 255),
    Lesion.PED: (0, 200, 130),
    Lesion.CNV: (230, 110, 200),
}


class Spacing(NamedTuple):
    """Distances between voxel centres, in µm."""

    bscan: float
    depth: float
    ascan: float

    def is_plausible(self) -> bool:
        """False for values in the wrong unit, such as mm."""
        low, high = PIXEL_LIMITS_UM
        return low <= self.bscan <= 2000 and all(low <= step <= high for step in self[1:])


def check_shape(shape: tuple[int, ...], name: object) -> None:
    """Refuse what cannot be a cube. Readers call this before they decode any pixels."""
    size = " x ".join(map(str, shape))
    if len(shape) != 3 or shape[0] < 1:
        raise InputError(f"{name} has shape {size}, not (B-scan, depth, A-scan).")
    if min(shape[1:]) < MIN_BSCAN_SIDE or max(shape[1:]) > MAX_BSCAN_SIDE:
        raise InputError(
            f"{name} has B-scans of {shape[1]} x {shape[2]} pixels; each side must be "
            f"between {MIN_BSCAN_SIDE} and {MAX_BSCAN_SIDE}."
        )
    if math.prod(shape) > MAX_VOXELS:
        raise InputError(f"{name} has {size} voxels, more than the limit of {MAX_VOXELS:,}.")


@dataclass(frozen=True, eq=False)
class Cube:
    """An OCT volume. An unknown spacing or eye is None, never a default."""

    data: Pixels
    spacing: Spacing | None = None
    eye: Eye | None = None
    name: str = "cube"
    source: Path | None = None
    spacing_origin: str | None = None
    eye_origin: str | None = None
    incomplete: str | None = None
    """Why the B-scans may not be evenly spaced. Such a cube gives a mask but no volume."""

    def __post_init__(self) -> None:
        name = self.source or self.name
        check_shape(self.data.shape, name)
        if self.data.dtype.kind not in "uif":
            raise InputError(f"{name} holds {self.data.dtype} values, not grey levels.")
        if self.data.dtype.kind == "f" and not np.isfinite(self.data).all():
            raise InputError(f"{name} holds values that are not numbers (NaN or infinity).")
        if self.eye not in ("OD", "OS", None):
            raise InputError(f"The eye must be OD or OS, not {self.eye!r}.")
        if self.spacing is not None:
            object.__setattr__(self, "spacing", checked_spacing(self.spacing))

    @property
    def pixel_um(self) -> tuple[float, float] | None:
        """The (depth, A-scan) size of a B-scan's pixel."""
        return None if self.spacing is None else (self.spacing.depth, self.spacing.ascan)

    @cached_property
    def checksum(self) -> str:
        """Of the pixels, so it survives renaming, and covers a folder as it does a file."""
        digest = hashlib.sha256(f"{self.data.shape} {self.data.dtype.str}".encode())
        digest.update(np.ascontiguousarray(self.data).data)
        return digest.hexdigest()

    def with_entered(self, spacing: Spacing | None = None, eye: Eye | None = None) -> Self:
        """The same scan, with what the user supplied in place of what the file says."""
        cube = self
        if spacing is not None:
            cube = replace(cube, spacing=spacing, spacing_origin=ENTERED)
        if eye is not None:
            cube = replace(cube, eye=eye, eye_origin=ENTERED)
        return cube


def checked_spacing(values: Sequence[float | str]) -> Spacing:
    """Three numbers as a Spacing, if they can be µm."""
    with suppress(TypeError, ValueError):
        if (spacing := Spacing(*map(float, values))).is_plausible():
            return spacing
    raise InputError(
        f"The spacing ({' / '.join(map(str, values))}) must be three distances in µm, not mm: "
        "between B-scans, in depth and between A-scans, as in 46.875 / 1.953 / 11.719."
    )
