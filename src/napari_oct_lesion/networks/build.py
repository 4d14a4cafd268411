"""From a name to a network, and the device to run it on."""

import torch
from torch import nn

from napari_oct_lesion.errors import InputError
from napari_oct_lesion.networks.compact import CompactSegmenter
from napari_oct_lesion.networks.locators import ClassActivationMap, LocatedCNN
from napari_oct_lesion.networks.multibranch import MultiBranchCNN
from napari_oct_lesion.networks.names import MULTI_BRANCH, Architecture, Backbone, check_pairing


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
    if architecture in MULTI_BRANCH:
        return MultiBranchCNN(classes, architecture, backbone)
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


def mixed_precision(device: torch.device) -> torch.autocast:
    """bfloat16 where it is in hardware, and halves the time of a step. Emulated, it is slower."""
    if device.type == "cuda":
        native = torch.cuda.is_bf16_supported(including_emulation=False)
    else:
        native = device.type == "cpu" and torch.cpu.get_capabilities().get("avx512_bf16", False)
    return torch.autocast(device.type, torch.bfloat16, enabled=bool(native))
