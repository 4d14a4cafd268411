"""What a model file says about itself. Reading it needs no torch."""

from pathlib import Path
from typing import Annotated, Literal

from pydantic import BaseModel, Field, JsonValue
from safetensors import safe_open

from napari_oct_lesion.errors import InputError, reading
from napari_oct_lesion.imaging.frame import FRAME_SHAPE
from napari_oct_lesion.networks.names import ROLES, Architecture, Backbone, Role
from napari_oct_lesion.records import Record, parse_record

METADATA_KEY = "napari-oct-lesion"
BUNDLED: dict[Role, Path] = {
    role: Path(__file__).parents[1] / "weights" / f"{role}.safetensors"
    for role in ("locator", "segmenter")
}

_Side = Annotated[int, Field(ge=64, le=2048)]


class Preprocessing(BaseModel, frozen=True):
    """How a B-scan becomes the network's input; see `imaging.frame`."""

    frame_shape: tuple[_Side, _Side] = FRAME_SHAPE
    normalisation: Literal["background-to-bright"] = "background-to-bright"


class Description(Record, frozen=True):
    """Stored as JSON in the safetensors header. It holds no patient or file names."""

    name: str
    architecture: Architecture
    backbone: Backbone
    classes: tuple[Literal["SRF"]] = ("SRF",)
    preprocessing: Preprocessing = Preprocessing()
    decision_threshold: float = Field(default=0.5, gt=0, lt=1)
    data: str = ""
    training: dict[str, JsonValue] = Field(default_factory=dict)
    validation: dict[str, float] = Field(default_factory=dict)

    @property
    def role(self) -> Role:
        return ROLES[self.architecture]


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
