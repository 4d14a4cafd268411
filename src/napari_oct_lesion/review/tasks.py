"""What the worker process runs. The window imports this too, so torch is imported in the tasks."""

from collections.abc import Sequence
from functools import lru_cache
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from napari_oct_lesion.cube import Floats, Lesion, Pixels, Spacing
from napari_oct_lesion.imaging.frame import to_frame
from napari_oct_lesion.imaging.heatmap import Location
from napari_oct_lesion.imaging.retina import rpe_line
from napari_oct_lesion.io.mesh import write_meshes
from napari_oct_lesion.measure.surface import Mesh, lesion_surface
from napari_oct_lesion.networks.names import Role
from napari_oct_lesion.pseudolabels.level_set import refine
from napari_oct_lesion.review.lessons import Lesson
from napari_oct_lesion.review.worker import Send
from napari_oct_lesion.study.bscan import BScan, BScanRecord, Patch

if TYPE_CHECKING:
    from napari_oct_lesion.inference.model import Model

PixelSize = tuple[float, float] | None


@lru_cache(maxsize=4)
def _model(path: Path, role: Role) -> "Model":
    """A study never reuses a model's file name, so the path is a safe key."""
    from napari_oct_lesion.inference.model import load_model

    return load_model(path, role)


def segment_bscan(path: Path, bscan: Pixels, pixel_um: PixelSize) -> BScan:
    from napari_oct_lesion.inference.predict import frame_for, lesion_probability, outline

    model = _model(path, "segmenter")
    probability = lesion_probability(model, frame_for(model, bscan, pixel_um))
    fluid = outline(model, probability, bscan.shape)
    uncertainty = float(np.minimum(probability, 1 - probability)[probability > 0.02].sum())
    record = BScanRecord(
        tool="segmenter", model=model.description.name, uncertainty=uncertainty / probability.size
    )
    return BScan(Patch.of(fluid * np.uint8(Lesion.SRF)), record)


def locate_bscan(path: Path, bscan: Pixels, pixel_um: PixelSize) -> Location:
    from napari_oct_lesion.inference.predict import frame_for, locate_in_frame

    model = _model(path, "locator")
    return locate_in_frame(model, frame_for(model, bscan, pixel_um))


def rpe_rows(bscans: Pixels, pixel_um: PixelSize) -> Floats:
    """For each B-scan, the pigment epithelium's row at evenly spaced columns."""
    frames = [to_frame(bscan, pixel_um) for bscan in bscans]
    scale = bscans.shape[1] / len(frames[0])
    return np.stack([(rpe_line(frame) + 0.5) * scale - 0.5 for frame in frames])


def lesion_surfaces(patches: Sequence[Patch]) -> dict[Lesion, Mesh]:
    filled = {index: patch for index, patch in enumerate(patches) if not patch.is_empty}
    if not filled:
        return {}
    corners = np.array([(index, patch.top, patch.left) for index, patch in filled.items()])
    ends = corners + [(1, *patch.pixels.shape) for patch in filled.values()]
    origin = corners.min(axis=0)
    crop = np.zeros(ends.max(axis=0) - origin, np.uint8)
    for patch, start, end in zip(filled.values(), corners - origin, ends - origin, strict=True):
        crop[start[0], start[1] : end[1], start[2] : end[2]] = patch.pixels
    meshes = {lesion: lesion_surface(crop == lesion.value, tuple(origin)) for lesion in Lesion}
    return {lesion: mesh for lesion, mesh in meshes.items() if mesh is not None}


def save_surfaces(path: Path, patches: Sequence[Patch], spacing: Spacing) -> None:
    write_meshes(path, lesion_surfaces(patches), spacing)


def learn_lesson(send: Send, lesson: Lesson) -> list[Path]:
    """Sends progress as (task, done, total), and the curve as `Reading`s."""
    from napari_oct_lesion.review.learning import learn
    from napari_oct_lesion.training.loop import Run

    return learn(lesson, Run(progress=lambda *state: send(state), on_reading=send))


def warm_level_set() -> None:
    """Compile the level set, or load it from numba's cache."""
    image = np.ones((32, 32), np.uint8)
    image[12:20, 8:24] = 0
    refine(image, image == 0)
