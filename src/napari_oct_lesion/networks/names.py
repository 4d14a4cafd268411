"""The networks on offer, importable without torch."""

from typing import Literal

from napari_oct_lesion.errors import InputError

Role = Literal["locator", "segmenter"]
LocatorName = Literal["located-cnn", "cam"]
SegmenterName = Literal["compact", "deeplabv3"]
Architecture = Literal[LocatorName, SegmenterName]
Backbone = Literal["compact", "resnet18", "resnet50", "resnet101"]

ROLES: dict[Architecture, Role] = {
    "located-cnn": "locator",
    "cam": "locator",
    "compact": "segmenter",
    "deeplabv3": "segmenter",
}


def check_pairing(architecture: Architecture, backbone: Backbone) -> None:
    """A locator takes any backbone; of the segmenters, only DeepLabv3 takes a ResNet."""
    if ROLES[architecture] == "segmenter" and (architecture == "compact") != (
        backbone == "compact"
    ):
        raise InputError(f"The {architecture} segmenter cannot have a {backbone} backbone.")
