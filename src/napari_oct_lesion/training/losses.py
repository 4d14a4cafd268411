"""Losses on pixels. Each takes logits, the target, and each pixel's trust (0 leaves it out)."""

from collections.abc import Callable

from torch import Tensor
from torch.nn import functional as F

from napari_oct_lesion.training.settings import LossName


def _mean(values: Tensor, trust: Tensor) -> Tensor:
    return (values * trust).sum() / trust.sum().clamp(min=1)


def active_contour(logits: Tensor, target: Tensor, trust: Tensor) -> Tensor:
    """Chan-Vese's region terms with the means fixed at 1 and 0; for hard labels, the L1 loss."""
    inside = logits.sigmoid()
    return _mean(inside * (1 - target) ** 2 + (1 - inside) * target**2, trust)


def mse(logits: Tensor, target: Tensor, trust: Tensor) -> Tensor:
    return _mean((logits.sigmoid() - target) ** 2, trust)


def bce(logits: Tensor, target: Tensor, trust: Tensor) -> Tensor:
    return _mean(F.binary_cross_entropy_with_logits(logits, target, reduction="none"), trust)


def dice(logits: Tensor, target: Tensor, trust: Tensor) -> Tensor:
    """A ratio of sums for each scan, so that a small pocket counts as much as a large one."""
    found, true = logits.sigmoid() * trust, target * trust
    shared, total = (found * target).flatten(1).sum(1), (found + true).flatten(1).sum(1)
    slack = 1e-3 * target[0].numel()  # Keeps the gradient of a dry scan finite.
    return (1 - (2 * shared + slack) / (total + slack)).mean()


def dice_and_bce(logits: Tensor, target: Tensor, trust: Tensor) -> Tensor:
    # Fluid covers a few pixels in a hundred, which makes the mean BCE small beside Dice.
    return dice(logits, target, trust) + 10 * bce(logits, target, trust)


LOSSES: dict[LossName, Callable[[Tensor, Tensor, Tensor], Tensor]] = {
    "dice+bce": dice_and_bce,
    "active-contour": active_contour,
    "mse": mse,
    "bce": bce,
    "dice": dice,
}
