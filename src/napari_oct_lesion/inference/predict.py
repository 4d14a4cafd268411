"""Running a model on B-scans. Each is done alone, so its result never depends on the others."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
import torch
from torch import Tensor

from napari_oct_lesion.cube import Cube, Floats, Lesion, Mask, Pixels, Region
from napari_oct_lesion.imaging.frame import tissue_rows, to_frame
from napari_oct_lesion.imaging.heatmap import Location
from napari_oct_lesion.imaging.resample import resize_and_threshold
from napari_oct_lesion.imaging.retina import in_vitreous
from napari_oct_lesion.inference.model import Model, load_model
from napari_oct_lesion.jobs import Progress, no_progress, tracked

_STRIDE = 32


@dataclass(frozen=True)
class _Window:
    """The rows of a frame that hold tissue, padded to a size that every network accepts."""

    pixels: Tensor
    rows: slice
    frame_shape: tuple[int, ...]

    @classmethod
    def of(cls, frame: Floats, device: torch.device) -> "_Window":
        tissue = tissue_rows(frame)
        height = _round_up(tissue.stop - tissue.start)
        top = max(min((tissue.start + tissue.stop - height) // 2, len(frame) - height), 0)
        rows = slice(top, min(top + height, len(frame)))
        padding = ((0, height - (rows.stop - top)), (0, _round_up(frame.shape[1]) - frame.shape[1]))
        pixels = np.pad(np.pad(frame[rows], (padding[0], (0, 0))), ((0, 0), padding[1]), "reflect")
        return cls(torch.from_numpy(pixels)[None, None].to(device), rows, frame.shape)

    def in_frame(self, output: Tensor, elsewhere: float) -> Floats:
        """Put a network's output at its place in the frame."""
        output = torch.nn.functional.interpolate(output, self.pixels.shape[2:], mode="bilinear")
        whole = np.full(self.frame_shape, elsewhere, np.float32)
        whole[self.rows] = output[0, 0, : len(whole[self.rows]), : whole.shape[1]].cpu().numpy()
        return whole


def _round_up(side: int) -> int:
    return max(-(-side // _STRIDE), 2) * _STRIDE


def frame_for(model: Model, bscan: Pixels, pixel_um: tuple[float, float] | None) -> Floats:
    """The B-scan as the model was trained to see it."""
    return to_frame(bscan, pixel_um, model.description.preprocessing.frame_shape)


@torch.inference_mode()
def lesion_probability(segmenter: Model, frame: Floats) -> Floats:
    """The probability of fluid for each pixel of a frame."""
    window = _Window.of(frame, segmenter.device)
    probability = window.in_frame(segmenter.network(window.pixels).sigmoid(), 0)
    probability[in_vitreous(probability > segmenter.description.decision_threshold, frame)] = 0
    return probability


@torch.inference_mode()
def locate_in_frame(locator: Model, frame: Floats) -> Location:
    """Whether and where the locator sees fluid in a frame."""
    window = _Window.of(frame, locator.device)
    logit, activation = locator.network(window.pixels)
    probability = float(logit.sigmoid())
    return Location.from_activation(
        window.in_frame(activation, float(activation.min())),
        probability,
        has_lesion=probability >= locator.description.decision_threshold,
    )


def outline(segmenter: Model, probability: Floats, shape: tuple[int, ...]) -> Region:
    """The segmenter's decision, at the B-scan's own size."""
    return resize_and_threshold(probability, shape, segmenter.description.decision_threshold)


def segment(
    cube: Cube, model: Model | Path | str | None = None, progress: Progress = no_progress
) -> Mask:
    """Outline subretinal fluid in every B-scan.

    Parameters
    ----------
    cube
        The scan, as `read_cube` gives it.
    model
        A segmenter's file, or a loaded model. By default the bundled one.
    progress
        Called after each B-scan; it may raise `Cancelled`.

    Returns
    -------
    uint8 array of the cube's shape: 2 for subretinal fluid, otherwise 0.
    """
    segmenter = load_model(model, "segmenter")
    mask = np.zeros(cube.data.shape, np.uint8)
    for index in tracked(range(len(mask)), "Segmenting", progress):
        frame = frame_for(segmenter, cube.data[index], cube.pixel_um)
        fluid = outline(segmenter, lesion_probability(segmenter, frame), mask.shape[1:])
        np.multiply(fluid, np.uint8(Lesion.SRF), out=mask[index])
    return mask


def locate(
    cube: Cube, model: Model | Path | str | None = None, progress: Progress = no_progress
) -> list[Location]:
    """The locator's heatmap and lesion probability for every B-scan."""
    locator = load_model(model, "locator")
    return [
        locate_in_frame(locator, frame_for(locator, cube.data[index], cube.pixel_um))
        for index in tracked(range(len(cube.data)), "Locating", progress)
    ]
