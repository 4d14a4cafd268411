"""The best left-to-right path through an image."""

import numpy as np
from numpy.typing import NDArray

from napari_oct_lesion.cube import Floats
from napari_oct_lesion.imaging.compiled import compiled

FORBIDDEN = -1e3
"""The score of a pixel that a path takes only if it has no other way."""


def best_path(score: Floats, max_step: int, step_cost: float) -> NDArray[np.int64]:
    """For each column, the row on the path with the highest total score.

    A step of n rows costs `step_cost` n². The graph has no cycles, so one sweep is exact.
    """
    costs = (step_cost * np.arange(-max_step, max_step + 1) ** 2).astype(np.float32)
    return _sweep(np.ascontiguousarray(score.T, np.float32), costs)


@compiled
def _sweep(score: Floats, costs: Floats) -> NDArray[np.int64]:
    columns, rows = score.shape
    reach = costs.size // 2
    totals = np.full((columns, rows + 2 * reach), -1e30, np.float32)
    totals[0, reach : reach + rows] = score[0]
    for x in range(1, columns):
        best, gain = totals[x, reach : reach + rows], score[x]
        for step in range(costs.size):
            origin, cost = totals[x - 1, step:], costs[step]
            for y in range(rows):
                best[y] = max(best[y], origin[y] - cost)
        for y in range(rows):
            best[y] += gain[y]
    path = np.empty(columns, np.int64)
    path[-1] = np.argmax(totals[-1]) - reach
    for x in range(columns - 1, 0, -1):
        origins = totals[x - 1, path[x] : path[x] + costs.size]
        path[x - 1] = path[x] + np.argmax(origins - costs) - reach
    return path
