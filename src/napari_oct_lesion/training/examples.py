"""Training examples, and their split by patient."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np

from napari_oct_lesion.cube import Floats, Mask, Pixels, Region
from napari_oct_lesion.imaging.frame import VALUE_RANGE, to_frame
from napari_oct_lesion.imaging.resample import resize
from napari_oct_lesion.imaging.retina import rpe_line

_LOW, _STEP = VALUE_RANGE[0], (VALUE_RANGE[1] - VALUE_RANGE[0]) / 255


@dataclass(frozen=True, eq=False)
class Example:
    """One B-scan as a frame, in bytes to save memory.

    `outline` is each pixel's share of fluid (0 to 255), or None if only yes/no is known.
    The losses leave out `doubtful` pixels. `weight` says how often the example is drawn.
    """

    packed: Mask
    patient: str
    has_lesion: bool
    outline: Mask | None = None
    doubtful: Region | None = None
    weight: float = 1.0

    @classmethod
    def of(
        cls,
        bscan: Pixels,
        patient: str,
        has_lesion: bool,
        pixel_um: tuple[float, float] | None = None,
    ) -> Self:
        packed = np.rint((to_frame(bscan, pixel_um) - _LOW) / _STEP).astype(np.uint8)
        return cls(packed, patient, has_lesion)

    def outlined(self, fluid: Region, doubtful: Region | None = None, weight: float = 1.0) -> Self:
        """The example with an outline, given at any size."""
        shape = self.packed.shape
        return replace(
            self,
            has_lesion=bool(fluid.any()),
            outline=np.rint(255 * resize(fluid, shape)).astype(np.uint8),
            doubtful=None if doubtful is None else resize(doubtful, shape) > 0.5,
            weight=weight,
        )

    @property
    def frame(self) -> Floats:
        return self.packed.astype(np.float32) * np.float32(_STEP) + np.float32(_LOW)

    @property
    def pixels_known(self) -> bool:
        return self.outline is not None or not self.has_lesion

    @property
    def fluid(self) -> Floats:
        """Each pixel's share of fluid, 0 to 1."""
        if self.outline is None:
            return np.zeros(self.packed.shape, np.float32)
        return self.outline.astype(np.float32) / np.float32(255)

    @cached_property
    def rpe(self) -> Floats:
        return rpe_line(self.frame)


class Split(NamedTuple):
    """No patient is in both parts."""

    training: list[Example]
    held_out: list[Example]


def split_by_patient(examples: Sequence[Example], share: float, seed: int) -> Split:
    """Hold out a share of the patients with fluid, and of those without.

    Training keeps both classes, and every example of the patient "". With too few patients
    nothing is held out.
    """
    wet = {example.patient for example in examples if example.has_lesion}
    dry = {example.patient for example in examples} - wet
    random = np.random.default_rng(seed)
    held_out: set[str] = set()
    for group in (wet, dry):
        patients = sorted(group - {""})
        count = min(int(np.ceil(share * len(patients))), max(len(group) - 1, 0))
        held_out.update(patients[i] for i in random.permutation(len(patients))[:count])
    training = [example for example in examples if example.patient not in held_out]
    if {e.has_lesion for e in training} != {e.has_lesion for e in examples}:
        return Split(list(examples), [])
    return Split(training, [example for example in examples if example.patient in held_out])
