"""The types that every part shares. Axes are (B-scan, depth, A-scan), vitreous at the top."""

import hashlib
import math
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import date
from enum import IntEnum
from functools import cached_property
from pathlib import Path
from typing import Any, Literal, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from napari_oct_lesion.errors import InputError
from napari_oct_lesion.layout import Layout

Pixels = NDArray[Any]
Floats = NDArray[np.float32]
Region = NDArray[np.bool_]
Mask = NDArray[np.uint8]
Eye = Literal["OD", "OS"]
Side = Literal["superior", "inferior"]

ENTERED = "entered by the user"
MIN_BSCAN_SIDE = 16
MAX_BSCAN_SIDE = 8192
MAX_VOXELS = 2**31
PIXEL_LIMITS_UM = (0.1, 200.0)
MAX_BSCANS = 8192
MAX_LEVEL = 1e30
_SMALLEST_FIELD_UM, _LARGEST_FIELD_UM = (1000, 800, 2000), (30_000, 12_000, 30_000)
_FINEST_STEP_UM = (5, 1, 4)  # A cropped scan has a small field, but steps no finer than these.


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
EYE_NAMES = {"OD": "OD (right)", "OS": "OS (left)", None: "Eye unknown"}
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


def field_fault(shape: tuple[int, ...], spacing: Spacing) -> str | None:
    """Why no retinal OCT has this field of view. Some converters invent a spacing."""
    field = np.multiply(shape, spacing)
    too_small = (field < _SMALLEST_FIELD_UM) & np.less(spacing, _FINEST_STEP_UM)
    if spacing.is_plausible() and not (too_small | (field > _LARGEST_FIELD_UM)).any():
        return None
    across, depth, width = (f"{side / 1000:.3g}" for side in field)
    return f"it makes the scan {width} x {across} mm wide and {depth} mm deep"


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
    if shape[0] > MAX_BSCANS:
        raise InputError(f"{name} has {shape[0]} B-scans, more than the limit of {MAX_BSCANS}.")
    if math.prod(shape) > MAX_VOXELS:
        raise InputError(f"{name} has {size} voxels, more than the limit of {MAX_VOXELS:,}.")


def check_levels(pixels: Pixels, name: object) -> None:
    """Sums of larger values overflow; devices use them to mark what was not measured."""
    if pixels.dtype.kind == "f" and not (
        float(pixels.min()) >= -MAX_LEVEL and float(pixels.max()) <= MAX_LEVEL
    ):
        raise InputError(f"{name} holds values that are not numbers, or are beyond ±{MAX_LEVEL:g}.")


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

    spacing_fault: str | None = None
    """Why the file's own spacing was left unknown."""

    patient: str = ""
    visit: date | None = None
    first_bscan: Side | None = None
    horizontal: bool = True
    """The A-scans run from left to right as the examiner sees the eye."""

    layout: Layout = Layout()  # noqa: RUF009 (frozen)

    def __post_init__(self) -> None:
        name = self.source or self.name
        check_shape(self.data.shape, name)
        if self.data.dtype.kind not in "uif":
            raise InputError(f"{name} holds {self.data.dtype} values, not grey levels.")
        check_levels(self.data, name)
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

    def as_shown(self) -> Self:
        """As if its file held the voxels in the order (B-scan, depth, A-scan)."""
        return replace(self, layout=Layout())

    def with_entered(
        self,
        spacing: Spacing | None = None,
        eye: Eye | None = None,
        first_bscan: Side | None = None,
    ) -> Self:
        """The same scan, with what the user supplied in place of what the file says."""
        cube = replace(self, first_bscan=first_bscan) if first_bscan else self
        if spacing is not None:
            cube = replace(cube, spacing=spacing, spacing_origin=ENTERED)
        if eye is not None:
            cube = replace(cube, eye=eye, eye_origin=ENTERED)
        return cube


def bscan_list(indices: Sequence[int]) -> str:
    """In words: "B-scan 4", "B-scans 4, 6" or "12 B-scans"."""
    if len(indices) > 4:
        return f"{len(indices)} B-scans"
    return f"B-scan{'s' * (len(indices) > 1)} {', '.join(map(str, indices))}"


def checked_spacing(values: Sequence[float | str]) -> Spacing:
    """Three numbers as a Spacing, if they can be µm."""
    with suppress(TypeError, ValueError):
        if (spacing := Spacing(*map(float, values))).is_plausible():
            return spacing
    raise InputError(
        f"The spacing ({' / '.join(map(str, values))}) must be three distances in µm, not mm: "
        "between B-scans, in depth and between A-scans, as in 46.875 / 1.953 / 11.719."
    )
