"""The state of one B-scan, and the PNG file that holds it.

Pixels and record share one file, so no crash can leave one of them newer than the other.
"""

from dataclasses import dataclass, replace
from datetime import datetime
from pathlib import Path
from typing import Literal, Self

import numpy as np
from PIL import Image, PngImagePlugin
from pydantic import FiniteFloat, TypeAdapter

from napari_oct_lesion.cube import Floats, Lesion
from napari_oct_lesion.errors import InputError, reading
from napari_oct_lesion.files import replacing
from napari_oct_lesion.records import Record, parse_record
from napari_oct_lesion.study.patch import EMPTY, Patch

Status = Literal["automatic", "corrected", "approved"]
Tool = Literal["segmenter", "level set", "carried", "filled in", "hand", "loaded"]
_TEXT_KEY = "napari-oct-lesion"
_SURFACES_KEY = "napari-oct-lesion-surfaces"
_SURFACES = TypeAdapter(tuple[list[FiniteFloat], list[FiniteFloat]])


class BScanRecord(Record, frozen=True):
    """`tool` made the outline last (None: there is none yet); `model` made its automatic start.

    `label` is the yes/no for subretinal fluid, and `lesions` are the types that were looked for.
    If `only` is set, a person's verdict covers those types, and the rest are still the model's.
    """

    format_version: int = 2
    status: Status = "automatic"
    label: bool | None = None
    tool: Tool | None = None
    model: str | None = None
    threshold: float | None = None
    iterations: int | None = None
    lesions: frozenset[Lesion] = frozenset({Lesion.SRF})
    only: frozenset[Lesion] | None = None
    uncertainty: float = 0.0
    unreadable: bool = False
    surfaces_drawn: bool = False
    reviewer: str | None = None
    changed: datetime | None = None

    @property
    def has_outline(self) -> bool:
        """False until a model or the reviewer has done this B-scan; an empty outline counts."""
        return self.tool is not None or self.label is False

    @property
    def awaits_model(self) -> bool:
        """A "no" is an outline of the fluid, but says nothing of the other types."""
        return self.tool is None and not self.protected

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
        """A person drew or approved exactly this outline, here or in a mask that she loaded."""
        return self.status == "approved" or self.tool in ("hand", "loaded")

    @property
    def truths(self) -> frozenset[Lesion]:
        """The types whose outlines, or absence, a person vouches for."""
        if not self.is_truth:
            return frozenset()
        return self.lesions if self.only is None else self.only

    @property
    def is_own_work(self) -> bool:
        return self.status == "approved" or (self.tool == "hand" and self.only is None)

    @property
    def is_flagged(self) -> bool:
        """The model could not read it, and nobody has approved it since."""
        return self.unreadable and self.status != "approved"


@dataclass(frozen=True, eq=False)
class BScan:
    patch: Patch = EMPTY
    record: BScanRecord = BScanRecord()  # noqa: RUF009 (frozen)
    surfaces: Floats | None = None

    def but(self, **changes: object) -> Self:
        """The same outline with a changed record."""
        return replace(self, record=self.record.model_copy(update=changes))


def write_bscan(path: Path, bscan: BScan, shape: tuple[int, ...]) -> None:
    text = PngImagePlugin.PngInfo()
    text.add_itxt(_TEXT_KEY, bscan.record.model_dump_json())
    if bscan.surfaces is not None:
        ilm, bruch = bscan.surfaces.astype(float).round(2).tolist()
        text.add_itxt(_SURFACES_KEY, _SURFACES.dump_json((ilm, bruch)), zip=True)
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
        surfaces = None
        if _SURFACES_KEY in image.info:
            lines = _SURFACES.validate_json(image.info[_SURFACES_KEY])
            surfaces = np.array(lines, np.float32).reshape(2, shape[1])
        return BScan(patch, parse_record(BScanRecord, image.info[_TEXT_KEY], path), surfaces)
