"""The layers of the open case. They are held by reference, so renaming or deleting them is safe."""

from collections.abc import Callable
from typing import Any

import numpy as np
from napari import Viewer
from napari.layers import Image, Labels, Layer
from napari.utils import Colormap, DirectLabelColormap

from napari_oct_lesion.cube import LESION_COLOURS, Lesion, Mask, Region
from napari_oct_lesion.review.session import Review
from napari_oct_lesion.ui.hooks import SOURCE, SPACING
from napari_oct_lesion.ui.scale import placement

_HEAT = Colormap([(1, 0, 0, 0), (1, 0.1, 0, 0.55), (1, 0.55, 0, 0.8), (1, 1, 0.2, 1)], name="heat")
_PREVIEW_COLOUR = (255, 255, 255)


def _colours(colours: dict[Any, tuple[int, int, int]]) -> DirectLabelColormap:
    table = {int(value): np.divide([*colour, 255], 255) for value, colour in colours.items()}
    return DirectLabelColormap(color_dict=table | {None: np.ones(4), 0: np.zeros(4)})


class Layers:
    """The scan, its mask, and on demand the heatmap and the sliders' preview.

    They are reused from case to case, since napari takes far longer to make a layer than to
    refill one. napari's own undo history would then write one cube's pixels into the next, so
    the mask's `undo` and `redo` are the review's.
    """

    def __init__(
        self, viewer: Viewer, review: Review, undo: Callable[[], None], redo: Callable[[], None]
    ) -> None:
        self.viewer = viewer
        self.review = review
        self.stretched = True
        self.flat = True
        self.may_be_painted = False
        self.in_mm = review.cube.spacing is not None
        place = placement(review.cube, self.stretched)
        self.scan = Image(
            review.cube.data, rgb=False, contrast_limits=(0, 1), interpolation2d="linear", **place
        )
        self.mask = Labels(
            review.mask, name="Lesions", opacity=1, colormap=_colours(LESION_COLOURS), **place
        )
        self.mask.undo, self.mask.redo = undo, redo
        self.mask.selected_label = int(Lesion.SRF)
        self.mask.events.paint.connect(self._painted)
        self.mask.events.data.connect(self._data_replaced)
        self.heat: Image | None = None
        self.preview: Labels | None = None
        self.show(review)

    @property
    def all(self) -> list[Layer]:
        layers = (self.scan, self.heat, self.mask, self.preview)
        return [layer for layer in layers if layer is not None]

    def show(self, review: Review) -> None:
        """Fill the layers with a case."""
        self.review = review
        self._remove(self.heat, self.preview)
        self.heat = self.preview = None
        cube = review.cube
        _, rows, columns = cube.data.shape
        sample = cube.data[:: -(-len(cube.data) // 8), ::4, ::4]
        low, high = np.percentile(sample, [5, 99.9])
        self.scan.data, self.mask.data = cube.data, review.mask
        self.scan.name = cube.name
        self.scan.contrast_limits_range = (
            float(sample.min()),
            max(float(sample.max()), low + 1e-6),
        )
        self.scan.contrast_limits = (float(low), max(float(high), low + 1e-6))
        self.mask.contour = max(round(rows / 256), 1)
        self.mask.brush_size = max(round(max(rows, columns) / 40), 3)
        self.mask.editable = True
        self.place()
        self.restore()
        self.mask.visible = self.flat

    def place(self) -> None:
        """Apply the spacing. In 3D it is always the true one."""
        cube = self.review.cube
        self.mask.metadata = {SOURCE: str(cube.source), SPACING: cube.spacing}
        scale = np.array(placement(cube, self.stretched and self.flat)["scale"])
        for layer in self.all:
            ratio = np.divide(cube.data.shape[-layer.ndim :], layer.data.shape)
            step = scale[-layer.ndim :]
            if not np.array_equal(layer.scale, step * ratio):
                layer.scale, layer.translate = step * ratio, step * (ratio - 1) / 2

    def restore(self) -> None:
        """Put back the layers that were deleted, in their order."""
        shown = self.viewer.layers
        missing = [layer for layer in self.all if layer not in shown]
        for layer in missing:
            shown.append(layer)
            above = self.all[self.all.index(layer) + 1 :]
            if places := [shown.index(other) for other in above if other in shown]:
                shown.move(len(shown) - 1, min(places))
        if missing:
            self.select_mask()

    def select_mask(self) -> None:
        if self.mask in self.viewer.layers:
            self.viewer.layers.selection.active = self.mask

    def remove(self) -> None:
        self._remove(*self.all)

    @property
    def position(self) -> int:
        """The B-scan on screen."""
        point = self.viewer.dims.point
        index = round(point[-3] / self.scan.scale[0]) if len(point) >= 3 else 0
        return int(np.clip(index, 0, len(self.review.mask) - 1))

    def go_to(self, index: int) -> None:
        index = int(np.clip(index, 0, len(self.review.mask) - 1))
        if self.viewer.dims.ndim >= 3:
            self.viewer.dims.set_point(self.viewer.dims.ndim - 3, index * self.scan.scale[0])

    def redraw(self, indices: list[int]) -> None:
        shows_bscans = self.viewer.dims.ndim - 3 not in self.viewer.dims.displayed
        if self.position in indices or not shows_bscans:
            self.mask.refresh(extent=False, thumbnail=False)

    def set_heat(self, index: int, heat: Mask) -> None:
        if self.heat is None or self.heat.data.shape[1:] != heat.shape:
            self._remove(self.heat)
            data = np.zeros((len(self.review.mask), *heat.shape), np.uint8)
            self.heat = Image(
                data,
                name="Heatmap",
                rgb=False,
                colormap=_HEAT,
                contrast_limits=(0, 255),
                opacity=0.6,
                interpolation2d="linear",
                units=self.scan.units,
                visible=self.flat,
            )
            self.place()
            self.restore()
        self.heat.data[index] = heat
        if index == self.position:
            self.heat.refresh(extent=False, thumbnail=False)

    def set_preview(self, outline: Region | None) -> None:
        """Show what the sliders give, apart from the mask. None hides it."""
        if outline is None:
            if self.preview is not None and self.preview.visible:
                self.preview.visible = False
            return
        if self.preview is None:
            data = np.zeros(outline.shape, np.uint8)
            colours = _colours({1: _PREVIEW_COLOUR})
            self.preview = Labels(
                data, name="Preview", opacity=1, colormap=colours, units=self.scan.units[1:]
            )
            self.preview.contour = self.mask.contour
            self.preview.editable = False
            self.place()
            self.restore()
        self.preview.data[:] = outline
        if self.preview.visible:
            self.preview.refresh(extent=False, thumbnail=False)
        else:
            self.preview.visible = True

    def _remove(self, *layers: Layer | None) -> None:
        for layer in layers:
            if layer is not None and layer in self.viewer.layers:
                self.viewer.layers.remove(layer)

    def _painted(self) -> None:
        self.review.absorb_painting()
        self.may_be_painted = True  # Outside a stroke, napari announces a change before making it.

    def _data_replaced(self) -> None:
        """Another plugin or a script assigned to the layer: take that as painting."""
        data, mask = self.mask.data, self.review.mask
        if data is not mask:
            if data.shape == mask.shape:
                mask[:] = data
            self.mask.data = mask
            self.review.absorb_painting()
