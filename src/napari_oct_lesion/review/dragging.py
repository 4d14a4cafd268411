"""Correcting a surface by dragging it."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from scipy.ndimage import gaussian_filter1d

from napari_oct_lesion.cube import Floats
from napari_oct_lesion.imaging.surfaces import between
from napari_oct_lesion.review.session import Review
from napari_oct_lesion.study.patch import Patch

_FADE = 0.06
_STEADYING = 0.004
"""Both as shares of the B-scan's width."""

Stroke = Sequence[tuple[float, float]]
"""The mouse's (row, column), from where it was pressed."""


def dragged(surfaces: Floats, stroke: Stroke, rows: int) -> Floats:
    """The surface nearest to the stroke's start follows the stroke, and rejoins smoothly beside it.

    It stops at the other surface.
    """
    columns = surfaces.shape[1]
    points = [(row, int(np.clip(round(column), 0, columns - 1))) for row, column in stroke]
    start_row, start = points[0]
    # Where the two touch, above them means the ILM and below them Bruch's membrane.
    which = int(start_row > surfaces[:, start].mean())
    target = np.full(columns, np.nan)
    for (row, column), (next_row, next_column) in zip(
        points, [*points[1:], points[-1]], strict=True
    ):
        count = abs(next_column - column) + 1
        target[np.linspace(next_column, column, count).round().astype(int)] = np.linspace(
            next_row, row, count
        )
    swept = np.flatnonzero(~np.isnan(target))
    shift = (target - surfaces[which])[swept]
    everywhere = np.arange(columns)
    shift = gaussian_filter1d(np.interp(everywhere, swept, shift), _STEADYING * columns)
    beside = np.maximum(swept[0] - everywhere, everywhere - swept[-1]) / (_FADE * columns)
    line = surfaces[which] + shift * (1 + np.cos(np.pi * np.clip(beside, 0, 1))) / 2
    moved = surfaces.copy()
    moved[which] = np.clip(line, *((surfaces[0], rows - 0.5) if which else (-0.5, surfaces[1])))
    return moved


def set_surfaces(review: Review, index: int, surfaces: Floats) -> None:
    """One undo step. Where a surface has moved, what now lies outside the retina is no lesion."""
    review.absorb_painting()
    old, mask = review.bscans[index].surfaces, review.mask[index]
    moved = True if old is None else (surfaces != old).any(axis=0)
    patch = Patch.of(np.where(moved & ~between(surfaces, len(mask)), 0, mask))
    state = replace(review.corrected(index, patch, "hand"), surfaces=surfaces)
    review.commit({index: state.but(surfaces_drawn=True)})
