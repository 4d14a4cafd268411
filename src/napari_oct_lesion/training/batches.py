"""Drawing augmented batches. A batch depends only on the seed and the step, so runs resume."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import torch
from numpy.random import Generator
from torch import Tensor

from napari_oct_lesion.cube import Floats, Lesion, Mask, Region
from napari_oct_lesion.networks.classes import lesions_among
from napari_oct_lesion.training.appearance import (
    add_border,
    add_floaters,
    flatten_choroid,
    vary_appearance,
)
from napari_oct_lesion.training.examples import Example
from napari_oct_lesion.training.foreign import spoil
from napari_oct_lesion.training.insertion import Scene, insert_lesions, insert_membrane
from napari_oct_lesion.training.labels import BITS, IRF, OUTER, SRF, VITREOUS
from napari_oct_lesion.training.settings import TrainingSettings
from napari_oct_lesion.training.warp import sample, sample_labels

CROP_ROWS = (192, 160, 192, 320)
"""Taken in turn. The tall crop holds both roof and floor of a large detachment."""

CROP_COLUMNS = 256
WHOLE_COLUMNS = 384
WET_SHARE = 0.6
"""Of the crops, those aimed at subretinal fluid or another lesion, if one type is learned."""

WET_SHARE_FOR_SEVERAL = 0.75
LOOK_ALIKE_SHARE = 0.35
MEMBRANE_SHARE = 0.15
FLOATER_SHARE = 0.12
FLAT_CHOROID_SHARE = 0.15
_FLUID_PIXELS_FOR_YES = 12


class Batch(NamedTuple):
    frames: Tensor
    labels: Tensor
    has_lesion: Tensor


class Batches:
    """Balances the lesion types, and the scans without any, however rare each is."""

    def __init__(self, examples: Sequence[Example], settings: TrainingSettings) -> None:
        self._settings = settings
        learned = lesions_among(settings.classes)
        self._wet = {
            kind: pool
            for kind in learned
            if (pool := [example for example in examples if kind in example.lesions])
        }
        self._wet_share = WET_SHARE_FOR_SEVERAL if len(self._wet) > 1 else WET_SHARE
        self._dry = [e for e in examples if not e.has_lesion and not e.lesions >= set(learned)]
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

    def _draw(self, height: int, random: Generator) -> tuple[Floats, Mask, np.float32]:
        settings = self._settings
        kind = random.random()
        wanted, pool = Lesion.SRF, self._dry
        real_wet = bool(self._wet) and settings.inserted_share <= kind < self._wet_share
        if real_wet or not self._dry:
            wanted, pool = list(self._wet.items())[random.integers(len(self._wet))]
        weights = np.array([example.weight for example in pool])
        example = pool[random.choice(len(pool), p=weights / weights.sum())]

        frame, labels = example.frame, example.labels
        # Under a neovascular complex there is no pigment epithelium to lift the retina from.
        if pool is self._dry and settings.inserted_share > 0 and Lesion.CNV not in example.lesions:
            with_fluid = kind < settings.inserted_share
            if with_fluid or random.random() < LOOK_ALIKE_SHARE:
                frame, labels = insert_lesions(
                    Scene(frame, labels), example.rpe, random, with_fluid
                )
        if settings.inserted_share > 0 and random.random() < MEMBRANE_SHARE:
            frame = insert_membrane(frame, random)

        rows, columns = self._window(height, example.rpe, labels == BITS[wanted.name], random)
        frame, labels = (
            sample(frame, rows, columns),
            sample_labels(labels, rows, columns, int(OUTER)),
        )
        if settings.inserted_share > 0 and random.random() < FLOATER_SHARE:
            frame = add_floaters(frame, labels, random)
        learns_ped = settings.inserted_share > 0 and "PED" in settings.classes
        if learns_ped and random.random() < FLAT_CHOROID_SHARE:
            frame = flatten_choroid(frame, labels, random)
        frame = vary_appearance(frame, random)
        has_lesion = not example.pixels_known or (labels == SRF).sum() >= _FLUID_PIXELS_FOR_YES
        # Without its roof, a pocket looks just like the vitreous.
        fluid = (labels == SRF) | (labels == IRF)
        labels[np.minimum.accumulate(fluid)] = SRF | IRF | VITREOUS
        if random.random() < 0.15:
            frame = add_border(frame, labels, random)
        if settings.role == "segmenter" and random.random() < settings.foreign_share:
            frame, labels = spoil(frame, labels, random)
        return frame, labels, np.float32(has_lesion)

    def _window(
        self, height: int, rpe: Floats, lesion: Region, random: Generator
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
            wet_columns = np.flatnonzero(lesion.any(axis=0))
            aim = random.choice(wet_columns) if wet_columns.size else random.uniform(0, width)
            centre = np.clip(aim + random.uniform(-0.7, 0.7) * reach, reach, width - reach)
            middle = rpe[int(centre)] + height * random.uniform(-0.4, 0.15)
            if not wet_columns.size and random.random() < 0.1:
                middle = random.uniform(0, len(lesion))  # Vitreous, choroid and burnt-in icons.
        position = np.linspace(-1, 1, len(across))
        bend = random.normal(0, 16) * position + random.normal(0, 12) * (position**2 - 0.4)
        bend += random.normal(0, 2.5) * np.sin(
            random.uniform(3, 9) * position + random.random() * 7
        )
        down = (np.arange(height) - height / 2) * np.exp(random.normal(0, 0.18))
        columns = np.abs(centre + across * random.choice([-1, 1]))
        columns = width - 1 - np.abs(width - 1 - columns)
        return (down[:, None] + middle + bend).astype(np.float32), columns.astype(np.float32)
