"""What a model file says about itself. Reading it needs no torch."""

import re
from pathlib import Path
from typing import Annotated, Literal

from pydantic import BaseModel, Field, JsonValue, field_validator
from safetensors import safe_open

from napari_oct_lesion.cube import Lesion
from napari_oct_lesion.errors import InputError, reading
from napari_oct_lesion.imaging.frame import FRAME_SHAPE
from napari_oct_lesion.networks.classes import REGIONS, ClassName, lesions_among
from napari_oct_lesion.networks.names import ROLES, Architecture, Backbone, Role
from napari_oct_lesion.records import Record, parse_record

METADATA_KEY = "napari-oct-lesion"
WEIGHTS = Path(__file__).parents[1] / "weights"
BUNDLED: dict[Role, Path] = {
    role: WEIGHTS / f"{role}.safetensors" for role in ("locator", "segmenter")
}
BUNDLED_MPB_CNN = WEIGHTS / "mpb-cnn.safetensors"

_Side = Annotated[int, Field(ge=64, le=2048)]


class Preprocessing(BaseModel, frozen=True):
    """How a B-scan becomes the network's input; see `imaging.frame`."""

    frame_shape: tuple[_Side, _Side] = FRAME_SHAPE
    normalisation: Literal["background-to-bright"] = "background-to-bright"


class Description(Record, frozen=True):
    """Stored as JSON in the safetensors header. It holds no patient or file names."""

    format_version: int = 2
    name: str
    architecture: Architecture
    backbone: Backbone
    classes: tuple[ClassName, ...] = ("SRF",)
    preprocessing: Preprocessing = Preprocessing()
    decision_threshold: float = Field(default=0.5, gt=0, lt=1)
    data: str = ""
    training: dict[str, JsonValue] = Field(default_factory=dict)
    validation: dict[str, float] = Field(default_factory=dict)

    @field_validator("classes")
    @classmethod
    def _in_order(cls, classes: tuple[ClassName, ...]) -> tuple[ClassName, ...]:
        count = len(set(lesions_among(classes)))
        if classes != ("SRF",) and not (
            count and classes[count:] in (REGIONS, (*REGIONS, "foreign"))
        ):
            raise ValueError("not lesion types followed by the regions")
        return classes

    @property
    def lesions(self) -> tuple[Lesion, ...]:
        return lesions_among(self.classes)

    @property
    def role(self) -> Role:
        return ROLES[self.architecture]


def model_path(source: Path | str | None, role: Role) -> Path:
    """None is the bundled model of that role, and "mpb-cnn" the bundled MPB-CNN."""
    if source is None:
        return BUNDLED[role]
    return BUNDLED_MPB_CNN if str(source) == BUNDLED_MPB_CNN.stem else Path(source)


def shareable_name(made_by: str) -> str:
    """A user's name for her model may hold a person's name or a date."""
    bundled = re.compile(r"Bundled (segmenter|locator|MPB-CNN) \d+|loaded mask")
    names = (
        name if bundled.fullmatch(name) else "own model" for name in made_by.split(" + ") if name
    )
    return " + ".join(dict.fromkeys(names))


def read_description(path: Path, role: Role | None = None) -> Description:
    """The description of a model file, which must have the given role."""
    with reading(path, "a model file"), safe_open(path, "np") as file:
        text = (file.metadata() or {}).get(METADATA_KEY)
    if text is None:
        raise InputError(f"{path} is not a napari-oct-lesion model: it has no description.")
    description = parse_record(Description, text, path)
    if role not in (None, description.role):
        raise InputError(f"{path} is a {description.role}, but a {role} is needed here.")
    return description
