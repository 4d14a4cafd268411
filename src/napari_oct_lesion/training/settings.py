"""The settings of a training run. Importable without torch."""

from typing import Literal, Self

from pydantic import BaseModel, Field

from napari_oct_lesion.networks.names import ROLES, Architecture, Backbone, Role, check_pairing

LossName = Literal["dice+bce", "active-contour", "mse", "bce", "dice"]
_RESNET_RATE = 1e-4


class TrainingSettings(BaseModel, frozen=True):
    """`inserted_share` of the examples are dry scans with a simulated pocket put in.

    With `guide_heatmap`, a locator's map is also trained wherever the outline is known: on dry
    scans, inserted pockets and outlined scans. `loss` is the loss on pixels. For `suppress_noise`
    see `pseudo_labelling`.
    """

    architecture: Architecture = "compact"
    backbone: Backbone = "compact"
    pretrained: bool = False
    loss: LossName = "dice+bce"
    steps: int = Field(default=4000, ge=1)
    batch_size: int = Field(default=8, ge=2)
    learning_rate: float = Field(default=2e-3, gt=0)
    inserted_share: float = Field(default=0.3, ge=0, le=0.5)
    guide_heatmap: bool = True
    suppress_noise: bool = True
    validation_share: float = Field(default=0.15, ge=0, lt=1)
    seed: int = Field(default=0, ge=0)

    @property
    def role(self) -> Role:
        return ROLES[self.architecture]

    @classmethod
    def default(cls, role: Role, published: bool = False) -> Self:
        """Our settings for a stage, or those of doi 10.1364/BOE.416167."""
        if not published:
            return cls(architecture="located-cnn" if role == "locator" else "compact")
        return cls(
            architecture="located-cnn" if role == "locator" else "deeplabv3",
            backbone="resnet101",
            loss="active-contour",
            learning_rate=_RESNET_RATE,
            inserted_share=0,
            guide_heatmap=False,
            suppress_noise=False,
        )

    def with_network(
        self, architecture: Architecture | None, backbone: Backbone | None, pretrained: bool
    ) -> Self:
        """Another network. A segmenter's name and its backbone each imply the other."""
        if self.role == "segmenter" and backbone and not architecture:
            architecture = "compact" if backbone == "compact" else "deeplabv3"
        if self.role == "segmenter" and architecture and not backbone:
            backbone = "compact" if architecture == "compact" else "resnet101"
        chosen = self.but(architecture=architecture, backbone=backbone)
        check_pairing(chosen.architecture, chosen.backbone)
        if chosen.backbone == "compact":
            return chosen
        # The compact networks' rate would wreck a ResNet.
        return chosen.but(pretrained=pretrained, learning_rate=_RESNET_RATE)

    def but(self, **changes: object) -> Self:
        """A validated copy with the changes that are not None."""
        given = {name: value for name, value in changes.items() if value is not None}
        return self.model_validate(self.model_dump() | given)
