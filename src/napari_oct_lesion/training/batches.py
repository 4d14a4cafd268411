"""Drawing augmented batches. A batch depends only on the seed and the step, so runs resume."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import torch
from numpy.random import Generator
from torch import Tensor

from napari_oct_lesion.cube import Floats
from napari_oct_lesion.training.appearance import add_border, vary_appearance
from napari_oct_lesion.training.examples import Example
from napari_oct_lesion.training.insertion import insert_lesions, insert_membrane
from napari_oct_lesion.training.settings import TrainingSettings
from napari_oct_lesion.training.warp import sample

CROP_ROWS = (192, 160, 192, 320)
"""Taken in turn. The tall crop holds both roof and floor of a large detachment."""

CROP_COLUMNS = 256
WHOLE_COLUMNS = 384
WET_SHARE = 0.6
LOOK_ALIKE_SHARE = 0.25
MEMBRANE_SHARE = 0.15
_FLUID_PIXELS_FOR_YES = 12


class Batch(NamedTuple):
    """`trust` is 1 where `fluid` is known and 0 elsewhere."""

    frames: Tensor
    fluid: Tensor
    trust: Tensor
    has_lesion: Tensor


class Batches:
    """Balances scans with and without fluid, however rare either is."""

    def __init__(self, examples: Sequence[Example], settings: TrainingSettings) -> None:
        self._settings = settings
        self._wet = [example for example in examples if example.has_lesion]
        self._dry = [example for example in examples if not example.has_lesion]
        # A yes/no label holds for the whole width, so no crop may cut any of it off.
        self._whole_width = not all(example.pixels_known for example in examples)

    def at(self, step: int, device: torch.device) -> Batch:
        random = np.random.default_rng([self._settings.seed, step])
        drawn = [
            self._draw(CROP_ROWS[step % len(CROP_ROWS)], random)
            for _ in range(self._settings.batch_size)
        ]
        parts = (np.stack(part)[:, None] for part in zip(*drawn, strict=True))
        return Batch(*(torch.from_numpy(part).to(device) for part in parts))

    def _draw(self, height: int, random: Generator) -> tuple[Floats, Floats, Floats, np.float32]:
        inserted_share = self._settings.inserted_share
        kind = random.random()
        real_wet = not self._dry or (bool(self._wet) and inserted_share <= kind < WET_SHARE)
        pool = self._wet if real_wet else self._dry
        weights = np.array([example.weight for example in pool])
        example = pool[random.choice(len(pool), p=weights / weights.sum())]

        frame, fluid = example.frame, example.fluid
        trust = np.full_like(frame, example.pixels_known)
        if example.doubtful is not None:
            trust[example.doubtful] = 0
        if not real_wet and inserted_share > 0:
            with_fluid = kind < inserted_share
            if with_fluid or random.random() < LOOK_ALIKE_SHARE:
                frame, fluid = insert_lesions(frame, example.rpe, random, with_fluid)

        if inserted_share > 0 and random.random() < MEMBRANE_SHARE:
            frame = insert_membrane(frame, random)

        rows, columns = self._window(height, example.rpe, fluid, random)
        frame = vary_appearance(sample(frame, rows, columns), random)
        fluid, trust = sample(fluid, rows, columns), 1 - sample(1 - trust, rows, columns)
        if not example.pixels_known:
            trust[:] = 0
        # Without its roof, a pocket looks just like the vitreous.
        trust[(fluid > 0) & (fluid[0] > 0)] = 0
        if random.random() < 0.1:
            frame = add_border(frame, random)
        has_lesion = not example.pixels_known or fluid.sum() >= _FLUID_PIXELS_FOR_YES
        return frame, fluid, trust, np.float32(has_lesion)

    def _window(
        self, height: int, rpe: Floats, fluid: Floats, random: Generator
    ) -> tuple[Floats, Floats]:
        """Where to sample: a zoomed, tilted, bent and perhaps mirrored window on the retina."""
        width = len(rpe)
        if self._whole_width:
            across = np.linspace(-0.5, 0.5, WHOLE_COLUMNS) * width * random.uniform(1, 1.2)
            centre = width / 2
            middle = float(rpe.min() + rpe.max()) / 2 - height / 8 + random.uniform(-25, 25)
        else:
            across = (np.arange(CROP_COLUMNS) - CROP_COLUMNS / 2) * np.exp(random.normal(0, 0.22))
            reach = min(across[-1], width / 2)
            wet_columns = np.flatnonzero(fluid.any(axis=0))
            aim = random.choice(wet_columns) if wet_columns.size else random.uniform(0, width)
            centre = np.clip(aim + random.uniform(-0.7, 0.7) * reach, reach, width - reach)
            middle = rpe[int(centre)] + height * random.uniform(-0.4, 0.15)
            if not wet_columns.size and random.random() < 0.1:
                middle = random.uniform(0, len(fluid))  # Vitreous, choroid and burnt-in icons.
        position = np.linspace(-1, 1, len(across))
        bend = random.normal(0, 16) * position + random.normal(0, 12) * (position**2 - 0.4)
        bend += random.normal(0, 2.5) * np.sin(
            random.uniform(3, 9) * position + random.random() * 7
        )
        down = (np.arange(height) - height / 2) * np.exp(random.normal(0, 0.18))
        columns = np.abs(centre + across * random.choice([-1, 1]))
        columns = width - 1 - np.abs(width - 1 - columns)
        return (down[:, None] + middle + bend).astype(np.float32), columns.astype(np.float32)
