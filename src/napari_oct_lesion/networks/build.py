"""From a name to a network, and the device to run it on."""

import torch
from torch import nn

from napari_oct_lesion.errors import InputError
from napari_oct_lesion.networks.compact import CompactSegmenter
from napari_oct_lesion.networks.locators import ClassActivationMap, LocatedCNN
from napari_oct_lesion.networks.names import Architecture, Backbone, check_pairing


def build_network(
    architecture: Architecture, backbone: Backbone, classes: int = 1, pretrained: bool = False
) -> nn.Module:
    """An untrained network. `pretrained` downloads ImageNet weights for a ResNet backbone."""
    check_pairing(architecture, backbone)
    if architecture == "located-cnn":
        return LocatedCNN(backbone, pretrained)
    if architecture == "cam":
        return ClassActivationMap(backbone, pretrained)
    if architecture == "compact":
        return CompactSegmenter(classes)
    from napari_oct_lesion.networks.deeplab import DeepLabV3  # torchvision is slow to import.

    return DeepLabV3(classes, backbone, pretrained)


def choose_device(name: str = "auto") -> torch.device:
    """The named device, or for "auto" the fastest that is present."""
    present = {
        "cuda": torch.cuda.is_available(),
        "mps": torch.backends.mps.is_available(),
        "cpu": True,
    }
    if name == "auto":
        name = next(kind for kind, available in present.items() if available)
    if not present.get(name):
        raise InputError(f"This computer has no {name} device; use auto or cpu.")
    return torch.device(name)
