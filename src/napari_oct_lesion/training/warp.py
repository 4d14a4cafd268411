"""Sampling a frame along bent lines."""

import numpy as np

from napari_oct_lesion.cube import Floats
from napari_oct_lesion.imaging.compiled import compiled


@compiled
def sample(image: Floats, rows: Floats, columns: Floats) -> Floats:
    """Bilinear samples at (rows[y, x], columns[x]); above and below the image they are 0."""
    samples = np.zeros(rows.shape, np.float32)
    last_row, last_column = image.shape[0] - 1, image.shape[1] - 1
    for y in range(rows.shape[0]):
        for x in range(rows.shape[1]):
            row, column = rows[y, x], min(max(columns[x], 0), last_column)
            if 0 <= row <= last_row:
                top, left = min(int(row), last_row - 1), min(int(column), last_column - 1)
                down, right = row - top, column - left
                upper = image[top, left] * (1 - right) + image[top, left + 1] * right
                lower = image[top + 1, left] * (1 - right) + image[top + 1, left + 1] * right
                samples[y, x] = upper * (1 - down) + lower * down
    return samples
