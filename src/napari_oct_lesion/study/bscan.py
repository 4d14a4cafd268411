"""The state of one B-scan, and the PNG file that holds it.

Pixels and record share one file, so no crash can leave one of them newer than the other.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from functools import cached_property
from pathlib import Path
from typing import Literal, Self

import numpy as np
from PIL import Image, PngImagePlugin

from napari_oct_lesion.cube import Lesion, Mask, Pixels
from napari_oct_lesion.errors import InputError, reading
from napari_oct_lesion.files import replacing
from napari_oct_lesion.records import Record, parse_record

Status = Literal["automatic", "corrected", "approved"]
Tool = Literal["segmenter", "level set", "carried", "filled in", "hand"]
_TEXT_KEY = "napari-oct-lesion"


class BScanRecord(Record, frozen=True):
    """`tool` made the outline last (None: there is none yet); `model` made its automatic start."""

    status: Status = "automatic"
    label: bool | None = None
    tool: Tool | None = None
    model: str | None = None
    threshold: float | None = None
    iterations: int | None = None
    uncertainty: float = 0.0
    reviewer: str | None = None
    changed: datetime | None = None

    @property
    def has_outline(self) -> bool:
        """False until a model or the reviewer has done this B-scan; an empty outline counts."""
        return self.tool is not None or self.label is False

    @property
    def protected(self) -> bool:
        """No model and no slider may replace it."""
        return self.status != "automatic"

    @property
    def is_accepted(self) -> bool:
        """The level set's outline, which the reviewer tuned and took for this very B-scan."""
        return self.protected and self.tool == "level set"

    @property
    def is_truth(self) -> bool:
        """A person drew or approved exactly this outline."""
        return self.status == "approved" or self.tool == "hand"


@dataclass(frozen=True, eq=False)
class Patch:
    """The smallest box that holds a B-scan's lesions. It is never changed, so threads share it."""

    top: int
    left: int
    pixels: Mask

    @classmethod
    def of(cls, mask: Pixels) -> Self:
        rows = np.flatnonzero(mask.any(axis=1))
        if rows.size == 0:
            return cls(0, 0, np.zeros((0, 0), np.uint8))
        band = mask[rows[0] : rows[-1] + 1]
        columns = np.flatnonzero(band.any(axis=0))
        pixels = band[:, columns[0] : columns[-1] + 1].astype(np.uint8)
        return cls(int(rows[0]), int(columns[0]), pixels)

    @property
    def box(self) -> tuple[slice, slice]:
        rows, columns = self.pixels.shape
        return slice(self.top, self.top + rows), slice(self.left, self.left + columns)

    @property
    def is_empty(self) -> bool:
        return self.pixels.size == 0

    @cached_property
    def areas(self) -> dict[Lesion, int]:
        """The number of pixels of each lesion type."""
        return {kind: int(np.count_nonzero(self.pixels == kind.value)) for kind in Lesion}

    @cached_property
    def heights(self) -> Pixels:
        """The number of lesion pixels in each column of the box."""
        return np.asarray(np.count_nonzero(self.pixels, axis=0))

    def paste(self, mask: Mask) -> Mask:
        """Make `mask` show this patch alone."""
        if np.count_nonzero(mask):  # Untouched pages of a new cube then take no memory.
            mask[:] = 0
        mask[self.box] = self.pixels
        return mask

    def expanded(self, shape: tuple[int, ...]) -> Mask:
        """The whole B-scan's mask."""
        return self.paste(np.zeros(shape, np.uint8))

    def matches(self, mask: Mask) -> bool:
        same_count = np.count_nonzero(mask) == np.count_nonzero(self.pixels)
        return bool(same_count) and np.array_equal(mask[self.box], self.pixels)


EMPTY = Patch(0, 0, np.zeros((0, 0), np.uint8))


@dataclass(frozen=True, eq=False)
class BScan:
    patch: Patch = EMPTY
    record: BScanRecord = BScanRecord()  # noqa: RUF009 (frozen)

    def but(self, **changes: object) -> Self:
        """The same outline with a changed record."""
        return replace(self, record=self.record.model_copy(update=changes))


def stacked(bscans: Sequence[BScan], shape: tuple[int, ...]) -> Mask:
    """The whole cube's mask."""
    mask = np.zeros(shape, np.uint8)
    for bscan, pixels in zip(bscans, mask, strict=True):
        bscan.patch.paste(pixels)
    return mask


def write_bscan(path: Path, bscan: BScan, shape: tuple[int, ...]) -> None:
    text = PngImagePlugin.PngInfo()
    text.add_itxt(_TEXT_KEY, bscan.record.model_dump_json())
    image = Image.fromarray(bscan.patch.expanded(shape))
    with replacing(path) as temporary:
        image.save(temporary, "PNG", pnginfo=text, compress_level=1)


def read_bscan(path: Path, shape: tuple[int, ...]) -> BScan:
    with reading(path, "a saved B-scan"), Image.open(path, formats=["PNG"]) as image:
        if image.size != shape[::-1] or image.mode != "L" or _TEXT_KEY not in image.info:
            raise InputError(f"{path} is not a saved B-scan of this case.")
        patch = Patch.of(np.asarray(image))
        if patch.pixels.max(initial=0) > max(Lesion):
            raise InputError(f"{path} holds values that are no lesion type.")
        return BScan(patch, parse_record(BScanRecord, image.info[_TEXT_KEY], path))
