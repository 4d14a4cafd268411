"""DeepLabv3, as the second stage of doi 10.1364/BOE.416167 uses it."""

from torch import Tensor, nn
from torch.nn import functional as F
from torchvision.models.segmentation.deeplabv3 import DeepLabHead

from napari_oct_lesion.networks.resnet import ResNetFeatures

ATROUS_RATES = (6, 12, 18)
"""The paper's rate 1 is the pyramid's 1 x 1 branch."""


class DeepLabV3(nn.Module):
    """A ResNet at output stride 16 under atrous spatial pyramid pooling."""

    def __init__(self, classes: int, backbone: str, pretrained: bool = False) -> None:
        super().__init__()
        self.backbone = ResNetFeatures(backbone, last_layer=4, pretrained=pretrained)
        self.head = DeepLabHead(self.backbone.channels, classes, ATROUS_RATES)

    def forward(self, frames: Tensor) -> Tensor:
        logits = self.head(self.backbone(frames)).float()
        return F.interpolate(logits, size=frames.shape[2:], mode="bilinear")
