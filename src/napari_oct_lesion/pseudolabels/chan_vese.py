"""Chan-Vese evolution that visits only the moving parts of the front.

The level-set function `phi` is positive inside, and held between -1 and 1: beyond the pixels next
to the front it says only which side they are on, so it never needs re-initialising. The update is
the semi-implicit one of Chan and Vese (2001), with a step size for each axis.
"""

import numpy as np
from numpy.typing import NDArray

from napari_oct_lesion.cube import Floats, Region
from napari_oct_lesion.imaging.compiled import compiled, inlined

Rows = NDArray[np.int64]

_ROW_STEPS, _COLUMN_STEPS = np.array([[0, -1, 1, 0, 0], [0, 0, 0, -1, 1]])
_TIME_STEP = 30.0
_FLAT = 0.25  # Keeps the curvature finite where phi has no slope.
_AT_REST = 0.02
_IDLE_ITERATIONS = 4
_WAKE_SHIFT = 0.02  # The change in the means, as a share of their contrast, that wakes the front.


@compiled
def evolve(
    image: Floats,
    region: Region,
    blocked: Region,
    top: Rows,
    bottom: Rows,
    iterations: int,
    length_weight: float,
    inside_weight: float,
    aspect: float,
    outside_mean: float,
    dark_only: bool,
) -> int:
    """Move the edge of `region` in place, a pixel an iteration at most. Returns how many it took.

    `blocked` pixels never change side.
    In column x only the rows from top[x] to bottom[x] exist, for the front and for the means.
    `aspect` is a pixel's width over its height; `length_weight` is in pixel heights.
    A negative `outside_mean` stands for the mean of all that is not in the region.
    With `dark_only`, a pixel darker than the inside mean always fits the inside.
    """
    rows, columns = image.shape
    phi = np.empty((rows, columns), np.float32)
    queued = blocked.copy()  # What seems queued already is never queued.
    total = inside_total = 0.0
    count = inside_count = 0
    for y in range(rows):
        levels, line, phi_line = image[y], region[y], phi[y]
        row_total = row_inside = zero = np.float32(0)
        for x in range(columns):
            exists = (top[x] <= y) & (y < bottom[x])
            inside = exists & line[x]
            line[x] = inside
            phi_line[x] = np.float32(1) if inside else np.float32(-1)
            row_total += levels[x] if exists else zero
            row_inside += levels[x] if inside else zero
            count += exists
            inside_count += inside
        total += float(row_total)
        inside_total += float(row_inside)

    active = np.empty(rows * columns, np.int32)  # Pixels, as row << 16 | column.
    moved = np.empty(rows * columns, np.int32)
    values = np.empty(rows * columns, np.float32)
    active_count = idle = 0
    woken_inside = woken_outside = 0.0
    for iteration in range(iterations):
        if inside_count == 0 or inside_count == count:
            return iteration
        c1 = inside_total / inside_count
        c2 = outside_mean if outside_mean >= 0 else (total - inside_total) / (count - inside_count)
        if abs(c2 - c1) < 1e-6:
            return iteration
        shift = abs(c1 - woken_inside) + abs(c2 - woken_outside)
        stale = shift > _WAKE_SHIFT * abs(c2 - c1) and (iteration % 16 == 0 or active_count == 0)
        if iteration == 0 or stale:
            active_count = _queue_front(region, top, bottom, queued, active, active_count)
            woken_inside, woken_outside = c1, c2
        if active_count == 0:
            return iteration

        moved_count = 0
        for item in range(active_count):
            y, x = active[item] >> 16, active[item] & 0xFFFF
            queued[y, x] = False
            level = (image[y, x] - c1) / (c2 - c1)
            if dark_only:
                level = max(level, 0.0)
            force = min(max((1 - level) ** 2 - inside_weight * level**2, -1.0), 1.0)
            value = _updated(phi, y, x, force, length_weight, aspect)
            if abs(value - phi[y, x]) > _AT_REST:
                moved[moved_count], values[moved_count] = active[item], value
                moved_count += 1

        active_count, before = 0, inside_count
        for item in range(moved_count):
            y, x = moved[item] >> 16, moved[item] & 0xFFFF
            phi[y, x] = values[item]
            if (values[item] > 0) != region[y, x]:
                region[y, x] = values[item] > 0
                sign = 1 if region[y, x] else -1
                inside_total += sign * image[y, x]
                inside_count += sign
            for neighbour in range(5):
                row, column = y + _ROW_STEPS[neighbour], x + _COLUMN_STEPS[neighbour]
                exists = 0 <= column < columns and top[column] <= row < bottom[column]
                if exists and not queued[row, column]:
                    queued[row, column] = True
                    active[active_count] = row << 16 | column
                    active_count += 1
        idle = idle + 1 if abs(inside_count - before) <= inside_count // 20000 else 0
        if idle == _IDLE_ITERATIONS:
            return iteration + 1
    return iterations


@inlined
def _updated(
    phi: Floats, y: int, x: int, force: float, length_weight: float, aspect: float
) -> float:
    here = phi[y, x]
    up, down = phi[max(y - 1, 0), x], phi[min(y + 1, phi.shape[0] - 1), x]
    left, right = phi[y, max(x - 1, 0)], phi[y, min(x + 1, phi.shape[1] - 1)]
    if min(here, up, down, left, right) > 0:
        return 1.0
    if max(here, up, down, left, right) <= 0:
        return -1.0
    narrow = 1 / (aspect * aspect)
    across, along = narrow * (right - left) ** 2 / 4 + _FLAT, (down - up) ** 2 / 4 + _FLAT
    w_up = 1 / np.sqrt((up - here) ** 2 + across)
    w_down = 1 / np.sqrt((down - here) ** 2 + across)
    w_left = narrow / np.sqrt(narrow * (left - here) ** 2 + along)
    w_right = narrow / np.sqrt(narrow * (right - here) ** 2 + along)
    step = _TIME_STEP / (np.pi * (1 + here * here))  # The arctan Heaviside's derivative.
    pull = length_weight * (w_up * up + w_down * down + w_left * left + w_right * right)
    hold = length_weight * (w_up + w_down + w_left + w_right)
    return float(min(max((here + step * (pull + force)) / (1 + step * hold), -1.0), 1.0))


@compiled
def _queue_front(
    region: Region, top: Rows, bottom: Rows, queued: Region, active: NDArray[np.int32], count: int
) -> int:
    """Add the pixels on both sides of the front to `active`, and return its new length."""
    rows, columns = region.shape
    edge = np.zeros(columns + 1, np.bool_)
    for y in range(rows):
        above, line, below = region[max(y - 1, 0)], region[y], region[min(y + 1, rows - 1)]
        after = line[1:]
        # Branch-free loops vectorise; only the few pixels that they flag are looked at singly.
        for x in range(columns):
            edge[x] = (above[x] != line[x]) | (below[x] != line[x])
        shifted = edge[1:]
        for x in range(columns - 1):
            edge[x] |= line[x] != after[x]
        for x in range(columns - 1):
            shifted[x] |= line[x] != after[x]
        if np.count_nonzero(edge) == 0:
            continue
        for x in range(columns):
            if edge[x] and top[x] <= y < bottom[x] and not queued[y, x]:
                queued[y, x] = True
                active[count] = y << 16 | x
                count += 1
    return count
