"""Classifiers that also show where they see the lesion.

Both return (a logit per frame, a coarse map of shape (batch, 1, rows, columns)).
"""

from torch import Tensor, nn

from napari_oct_lesion.networks.compact import WIDTHS, CompactPyramid


def _backbone(name: str, pretrained: bool) -> tuple[nn.Module, int]:
    """Features from before the last activation, and their number."""
    if name == "compact":
        channels = WIDTHS[1]
        projection = nn.Conv2d(channels, channels, 1)
        return nn.Sequential(CompactPyramid(finest_level=1), projection), channels
    from napari_oct_lesion.networks.resnet import ResNetFeatures  # timm is slow to import.

    resnet = ResNetFeatures(name, last_layer=3, pretrained=pretrained)
    resnet.drop_last_activation()
    return resnet, resnet.channels


class LocatedCNN(nn.Module):
    """The mean over channels of each channel's spatial maximum (doi 10.1364/BOE.416167).

    After a ReLU that mean is never negative and every scan would be "lesion", so the features
    are taken before it. The map is the paper's sum of channels, divided by their number.
    """

    def __init__(self, backbone: str, pretrained: bool = False) -> None:
        super().__init__()
        self.backbone, _ = _backbone(backbone, pretrained)

    def forward(self, frames: Tensor) -> tuple[Tensor, Tensor]:
        features = self.backbone(frames).float()
        return features.amax(dim=(2, 3)).mean(dim=1), features.mean(dim=1, keepdim=True)


class ClassActivationMap(nn.Module):
    """Plain CAM: global average pooling and a linear classifier, whose weights make the map."""

    def __init__(self, backbone: str, pretrained: bool = False) -> None:
        super().__init__()
        self.backbone, channels = _backbone(backbone, pretrained)
        self.classifier = nn.Conv2d(channels, 1, 1)

    def forward(self, frames: Tensor) -> tuple[Tensor, Tensor]:
        activation = self.classifier(self.backbone(frames).relu()).float()
        return activation.mean(dim=(1, 2, 3)), activation
