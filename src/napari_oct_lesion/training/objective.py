"""What a training step minimises."""

from collections.abc import Sequence

from torch import Tensor, nn
from torch.nn import functional as F

from napari_oct_lesion.networks.build import mixed_precision
from napari_oct_lesion.networks.classes import lesions_among
from napari_oct_lesion.networks.multibranch import MultiBranchCNN
from napari_oct_lesion.training.batches import Batch
from napari_oct_lesion.training.labels import bits_of
from napari_oct_lesion.training.losses import PixelLoss, gradient_constraint, probabilities
from napari_oct_lesion.training.settings import TrainingSettings

BRANCH_WEIGHT = 0.5


def objective(
    network: nn.Module, classes: Sequence[str], batch: Batch, settings: TrainingSettings
) -> Tensor:
    pixel_loss = PixelLoss(settings.loss, classes, batch.frames.device)

    def coarse_loss(logits: Tensor) -> Tensor:
        labels = batch.labels[..., 1::3, 1::3]
        return pixel_loss(F.interpolate(logits.float(), labels.shape[2:], mode="bilinear"), labels)

    with mixed_precision(batch.frames.device):
        if isinstance(network, MultiBranchCNN):
            output, branches = network.with_branches(batch.frames)
        else:
            output, branches = network(batch.frames), []
    if settings.role == "locator":
        logit, activation = output
        loss = F.binary_cross_entropy_with_logits(logit, batch.has_lesion[:, 0])
        if not settings.guide_heatmap:
            return loss
        activation = F.interpolate(activation, batch.labels.shape[2:], mode="bilinear")
        return 0.5 * loss + pixel_loss(activation, batch.labels)
    # Neighbouring columns say nearly the same, and the loss on all of them costs half a step.
    # Every third reaches all four positions of a pixel shuffle.
    loss = pixel_loss(output[..., ::3].contiguous(), batch.labels[..., ::3])
    if settings.branch_supervision:
        loss = loss + BRANCH_WEIGHT * sum(map(coarse_loss, branches))
    if settings.gradient_term:
        lesions = lesions_among(classes)
        found = probabilities(output.float())[:, : len(lesions)].sum(dim=1, keepdim=True)
        true = (batch.labels | int(bits_of(lesions))) == int(bits_of(lesions))
        loss = loss + gradient_constraint(found, batch.frames, true)
    return loss
