"""Training examples, and their split by patient."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np

from napari_oct_lesion.cube import Floats, Lesion, Mask, Pixels, Region
from napari_oct_lesion.imaging.frame import VALUE_RANGE, to_frame
from napari_oct_lesion.imaging.graph_search import search_surfaces
from napari_oct_lesion.imaging.resample import resize, resize_mask
from napari_oct_lesion.imaging.retina import rpe_line
from napari_oct_lesion.imaging.surfaces import resize_surfaces
from napari_oct_lesion.training.labels import ANYTHING, BITS, RETINA, SRF, labels_from
from napari_oct_lesion.training.store import stored

_LOW, _STEP = VALUE_RANGE[0], (VALUE_RANGE[1] - VALUE_RANGE[0]) / 255


@dataclass(frozen=True, eq=False)
class Example:
    """One B-scan as a frame, in bytes to save room.

    `has_lesion` is the yes/no for subretinal fluid. `outline` holds each pixel's `labels`, or is
    None if only yes/no is known. `weight` says how often the example is drawn.
    """

    packed: Mask
    patient: str
    has_lesion: bool
    outline: Mask | None = None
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
        return cls(stored(packed), patient, has_lesion)

    def outlined(
        self,
        mask: Mask,
        known: Collection[Lesion] = (Lesion.SRF,),
        doubtful: Region | None = None,
        drawn_surfaces: Floats | None = None,
    ) -> Self:
        """The example with a mask of any size, in which the `known` lesion types were looked for.

        `doubtful` pixels may or may not be subretinal fluid. The surfaces come from a graph
        search, except where `drawn_surfaces`, at the mask's size, are not NaN.
        """
        shape = self.packed.shape
        lesions = resize_mask(mask, shape)
        surfaces, sure = search_surfaces(self.frame, lesions)
        if drawn_surfaces is not None:
            drawn = resize_surfaces(drawn_surfaces, mask.shape, shape)
            surfaces, sure = np.where(np.isnan(drawn), surfaces, drawn), sure | ~np.isnan(drawn)
        outline = labels_from(lesions, known, surfaces, sure)
        if doubtful is not None:
            outline[resize(doubtful, shape) > 0.5] |= SRF | RETINA
        return replace(self, has_lesion=bool((mask == Lesion.SRF).any()), outline=stored(outline))

    @property
    def frame(self) -> Floats:
        return self.packed.astype(np.float32) * np.float32(_STEP) + np.float32(_LOW)

    @property
    def pixels_known(self) -> bool:
        return self.outline is not None or not self.has_lesion

    @property
    def labels(self) -> Mask:
        if self.outline is None:
            return np.full_like(self.packed, ANYTHING if self.has_lesion else ANYTHING & ~SRF)
        return self.outline

    @cached_property
    def lesions(self) -> frozenset[Lesion]:
        """The types that it is known to show."""
        labels = self.labels
        outlined = frozenset(kind for kind in Lesion if (labels == BITS[kind.name]).any())
        return outlined | {Lesion.SRF} if self.has_lesion else outlined

    @cached_property
    def rpe(self) -> Floats:
        return rpe_line(self.frame)


class Split(NamedTuple):
    """No patient is in both parts."""

    training: list[Example]
    held_out: list[Example]


def split_by_patient(examples: Sequence[Example], share: float, seed: int) -> Split:
    """Hold out a share of the patients with a lesion, and of those without.

    Training keeps every class, and every example of the patient "". With too few patients
    nothing is held out.
    """
    wet = {example.patient for example in examples if example.lesions}
    dry = {example.patient for example in examples} - wet
    random = np.random.default_rng(seed)
    held_out: set[str] = set()
    for group in (wet, dry):
        patients = sorted(group - {""})
        count = min(int(np.ceil(share * len(patients))), max(len(group) - 1, 0))
        held_out.update(patients[i] for i in random.permutation(len(patients))[:count])
    training = [example for example in examples if example.patient not in held_out]
    if _classes(training) != _classes(examples):
        return Split(list(examples), [])
    return Split(training, [example for example in examples if example.patient in held_out])


def _classes(examples: Sequence[Example]) -> set[Lesion | None]:
    return {kind for example in examples for kind in example.lesions or [None]}
