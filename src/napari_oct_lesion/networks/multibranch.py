"""MPB-CNN (see docs/method.md), and its four ablations as switches.

Where the paper's text leaves the layout open, it follows FCN-8s: five stages of two convolutions,
two deconvolutions to stride 8, and a bilinear step from there.
"""

from dataclasses import dataclass

import torch
from torch import Tensor, nn
from torch.nn import functional as F

STAGES = 5
DROPOUT = 0.15
"""The paper's 0.85, read as TensorFlow's probability of keeping a value."""


@dataclass(frozen=True)
class Switches:
    """Each branch's (kernel, atrous rate). `dense` adds the connections within a branch."""

    branches: tuple[tuple[int, int], ...]
    dense: bool


VARIANTS = {
    "fcn": Switches(((3, 1),), dense=False),
    "dfcn": Switches(((3, 1),), dense=True),
    "m-fcn": Switches(((3, 1), (5, 1), (9, 1)), dense=False),
    "m-dfcn": Switches(((3, 1), (5, 1), (9, 1)), dense=True),
    "mpb-cnn": Switches(((3, 1), (3, 2), (3, 4)), dense=True),
}
SIZES = {"full": (64, 1), "light": (32, 2), "tiny": (16, 2)}
"""Channels, and by how much the frame is shrunk first. "full" is the paper's."""


def _convolutions(
    inputs: int, width: int, count: int, kernel: int = 3, rate: int = 1, dropout: float = 0
) -> nn.Sequential:
    layers: list[nn.Module] = []
    for channels in (inputs, *[width] * (count - 1)):
        convolution = nn.Conv2d(channels, width, kernel, 1, rate * (kernel // 2), rate)
        nn.init.kaiming_normal_(convolution.weight, nonlinearity="relu")
        layers += [convolution, nn.ReLU(inplace=True), nn.Dropout(dropout)]
    return nn.Sequential(*layers)


class Branch(nn.Module):
    """One encoder and decoder, at one scale."""

    def __init__(self, classes: int, width: int, kernel: int, rate: int, dense: bool) -> None:
        super().__init__()
        self.dense = dense
        self.stages = nn.ModuleList(
            _convolutions(width if stage else 1, width, 2, kernel, rate, DROPOUT)
            for stage in range(STAGES)
        )
        self.up = nn.ModuleList(nn.ConvTranspose2d(width, width, 4, 2, 1) for _ in range(2))
        self.head = nn.Conv2d(width, classes, 1)

    def encode(self, features: Tensor) -> list[Tensor]:
        """The features after each pooling."""
        levels: list[Tensor] = []
        for stage in self.stages:
            features = F.max_pool2d(stage(features), 2, ceil_mode=True)
            if self.dense and levels:
                # The last level holds the sum of all before it, so one pooling brings them all.
                features = features + F.avg_pool2d(levels[-1], 2, ceil_mode=True)
            levels.append(features)
        return levels

    def decode(self, step: int, features: Tensor, levels: list[Tensor]) -> Tensor:
        skip = levels[-2 - step]
        features = self.up[step](features)[..., : skip.shape[2], : skip.shape[3]]
        return F.relu(features + skip if self.dense else features)


class MultiBranchCNN(nn.Module):
    """With one branch there is nothing to fuse, and that branch's map is the result."""

    def __init__(self, classes: int, variant: str, size: str) -> None:
        super().__init__()
        switches = VARIANTS[variant]
        width, self.shrink = SIZES[size]
        self.branches = nn.ModuleList(
            Branch(classes, width, kernel, rate, switches.dense)
            for kernel, rate in switches.branches
        )
        if len(self.branches) > 1:
            self.low_level = _convolutions(1, width, 4)
            self.fuse = nn.Sequential(
                _convolutions(width + len(self.branches) * classes, width, 2),
                nn.Conv2d(width, classes, 3, padding=1),
            )

    def forward(self, frames: Tensor) -> Tensor:
        return self.with_branches(frames)[0]

    def with_branches(self, frames: Tensor) -> tuple[Tensor, list[Tensor]]:
        """The result, and each branch's own coarse map for branch supervision."""
        small = F.avg_pool2d(frames, self.shrink)
        branches = [branch for branch in self.branches if isinstance(branch, Branch)]
        levels = [branch.encode(small) for branch in branches]
        features = [encoded[-1] for encoded in levels]
        for step in range(2):
            # Each branch borrows from the one of the next wider scale; the widest, from below.
            if len(branches) > 1:
                neighbours = [*features[1:], features[-2]]
                features = [own + other for own, other in zip(features, neighbours, strict=True)]
            features = [
                branch.decode(step, own, encoded)
                for branch, own, encoded in zip(branches, features, levels, strict=True)
            ]
        maps = [branch.head(own) for branch, own in zip(branches, features, strict=True)]
        if len(maps) == 1:
            return _resized(maps[0], frames), []
        joined = [self.low_level(small), _resized(torch.cat(maps, dim=1), small)]
        return _resized(self.fuse(torch.cat(joined, dim=1)), frames), maps


def _resized(logits: Tensor, like: Tensor) -> Tensor:
    return F.interpolate(logits.float(), like.shape[2:], mode="bilinear")
