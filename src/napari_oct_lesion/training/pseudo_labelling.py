"""Between the stages: yes/no examples get outlines, and unreliable ones are held back."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from napari_oct_lesion.cube import Lesion
from napari_oct_lesion.imaging.frame import FRAME_PIXEL_UM
from napari_oct_lesion.inference.predict import locate_in_frame
from napari_oct_lesion.inference.runners import Runner
from napari_oct_lesion.jobs import Progress, no_progress, tracked
from napari_oct_lesion.measure.overlap import Overlap
from napari_oct_lesion.pseudolabels.from_heatmap import Refinement, pseudo_label
from napari_oct_lesion.training.examples import Example

_MIN_AGREEMENT = 0.4


def with_pseudo_labels(
    examples: Sequence[Example],
    locator: Runner,
    refinement: Refinement,
    suppress_noise: bool = True,
    progress: Progress = no_progress,
) -> list[Example]:
    """Outline every example that has no outline yet.

    To suppress noise, the heatmap and the level set check each other. Pixels on which they
    disagree are left out of the loss. An outline is drawn less often the less they agree and the
    less the locator believes it. A scan on which they hardly agree is dropped.
    """
    results = (
        _outlined(example, locator, refinement, suppress_noise)
        for example in tracked(examples, "Making pseudo-labels", progress)
    )
    return [example for example in results if example is not None]


def _outlined(
    example: Example, locator: Runner, refinement: Refinement, suppress_noise: bool
) -> Example | None:
    if example.outline is not None:
        return example
    if not example.has_lesion:
        return example.outlined(np.zeros_like(example.packed))
    frame = example.frame
    location = locate_in_frame(locator, frame)
    fluid = pseudo_label(frame, location, refinement, FRAME_PIXEL_UM, has_lesion=True)
    mask = fluid * np.uint8(Lesion.SRF)
    if not suppress_noise:
        return example.outlined(mask)
    warm = location.heatmap > 0
    agreement = Overlap.of(fluid, warm).dice
    if not agreement >= _MIN_AGREEMENT:
        return None
    # The cold middle of a large pocket is reached only by a front that is free to go there.
    free = pseudo_label(frame, location, replace(refinement, near_heat=False), FRAME_PIXEL_UM, True)
    weight = example.weight * agreement * max(location.probability, 0.05)
    return replace(example, weight=weight).outlined(mask, doubtful=(warm | free) & ~(warm & fluid))
