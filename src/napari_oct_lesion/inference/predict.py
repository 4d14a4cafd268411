"""Running a model on B-scans. Each is done alone, so its result never depends on the others."""

import warnings
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import TypeVar

import numpy as np

from napari_oct_lesion.analysis import Analysis
from napari_oct_lesion.cube import Cube, Floats, Mask, Pixels
from napari_oct_lesion.imaging.frame import to_frame
from napari_oct_lesion.imaging.heatmap import Location
from napari_oct_lesion.inference.decoding import Prediction, decode
from napari_oct_lesion.inference.runners import Runner, Source, runner_for
from napari_oct_lesion.inference.window import Window
from napari_oct_lesion.jobs import Progress, in_parallel, no_progress
from napari_oct_lesion.measure.volume import scan_warning

T = TypeVar("T")
PixelSize = tuple[float, float] | None


def frame_for(model: Runner, bscan: Pixels, pixel_um: PixelSize) -> Floats:
    """The B-scan as the model was trained to see it."""
    return to_frame(bscan, pixel_um, model.description.preprocessing.frame_shape)


def analyse_frames(
    segmenter: Runner, frames: Sequence[Floats], masks: Sequence[Mask]
) -> list[Prediction]:
    """Paints what it finds into the empty `masks`, which may have any size."""
    windows = [Window.of(frame) for frame in frames]
    outputs = segmenter.run([window.pixels for window in windows])
    return [
        decode(logits, window, segmenter.description, mask)
        for window, (logits,), mask in zip(windows, outputs, masks, strict=True)
    ]


def analyse_frame(segmenter: Runner, frame: Floats) -> Prediction:
    return analyse_frames(segmenter, [frame], [np.zeros(frame.shape, np.uint8)])[0]


def analyse_bscans(
    segmenter: Runner, bscans: Pixels, pixel_um: PixelSize, masks: Mask
) -> list[Prediction]:
    """A model that cannot tell a bad scan, or has no surfaces, borrows the bundled one's."""
    frames = [frame_for(segmenter, bscan, pixel_um) for bscan in bscans]
    found = analyse_frames(segmenter, frames, list(masks))
    if "foreign" in segmenter.description.classes:
        return found
    borrowed = analyse_bscans(runner_for(None, "segmenter"), bscans, pixel_um, np.zeros_like(masks))
    return [
        replace(
            own,
            readable=other.readable,
            surfaces=other.surfaces if own.surfaces is None else own.surfaces,
        )
        for own, other in zip(found, borrowed, strict=True)
    ]


def analyse_bscan(segmenter: Runner, bscan: Pixels, pixel_um: PixelSize) -> Prediction:
    return analyse_bscans(segmenter, bscan[None], pixel_um, np.zeros((1, *bscan.shape), np.uint8))[
        0
    ]


def locate_in_frames(locator: Runner, frames: Sequence[Floats]) -> list[Location]:
    """Whether and where the locator sees fluid."""
    windows, locations = [Window.of(frame) for frame in frames], []
    outputs = locator.run([window.pixels for window in windows])
    for window, (probability, activation) in zip(windows, outputs, strict=True):
        heat = np.full_like(window.frame, activation.min())
        heat[window.rows] = window.unpadded(activation)[0]
        wet = bool(probability >= locator.description.decision_threshold)
        locations.append(Location.from_activation(heat, float(probability), wet))
    return locations


def locate_in_frame(locator: Runner, frame: Floats) -> Location:
    return locate_in_frames(locator, [frame])[0]


def _in_batches(
    model: Runner, count: int, work: Callable[[slice], list[T]], task: str, progress: Progress
) -> list[T]:
    parts = [slice(start, start + model.batch) for start in range(0, count, model.batch)]
    return [result for results in in_parallel(work, parts, task, progress) for result in results]


def analyse(cube: Cube, model: Source = None, progress: Progress = no_progress) -> Analysis:
    """Find the lesions and both surfaces of every B-scan, and which B-scans are unreadable.

    Parameters
    ----------
    cube
        The scan, as `read_cube` gives it.
    model
        A segmenter's file, "mpb-cnn", or a loaded model. By default the bundled one.
    progress
        Called after each B-scan; it may raise `Cancelled`.
    """
    segmenter = runner_for(model, "segmenter")
    mask = np.zeros(cube.data.shape, np.uint8)

    def work(part: slice) -> list[Prediction]:
        return analyse_bscans(segmenter, cube.data[part], cube.pixel_um, mask[part])

    found = _in_batches(segmenter, len(mask), work, "Segmenting", progress)
    surfaces = np.array([bscan.surfaces for bscan in found])
    unreadable = tuple(index for index, bscan in enumerate(found) if not bscan.readable)
    return Analysis(mask, segmenter.description.lesions, surfaces, unreadable)


def segment(cube: Cube, model: Source = None, progress: Progress = no_progress) -> Mask:
    """The mask of `analyse`: uint8 in the cube's shape, 1 IRF, 2 SRF, 3 PED, 4 CNV.

    It warns of unreadable B-scans, since the mask cannot say so.
    """
    analysis = analyse(cube, model, progress)
    if analysis.unreadable:
        warnings.warn(f"{cube.name}: {scan_warning(analysis.unreadable)}.", stacklevel=2)
    return analysis.mask


def locate(cube: Cube, model: Source = None, progress: Progress = no_progress) -> list[Location]:
    """The locator's heatmap and lesion probability for every B-scan."""
    locator = runner_for(model, "locator")

    def work(part: slice) -> list[Location]:
        return locate_in_frames(
            locator, [frame_for(locator, b, cube.pixel_um) for b in cube.data[part]]
        )

    return _in_batches(locator, len(cube.data), work, "Locating", progress)
