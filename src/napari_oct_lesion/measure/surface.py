"""Triangle meshes, for display and export. Volumes are never taken from them."""

from dataclasses import dataclass

import numpy as np
from scipy.ndimage import gaussian_filter, median_filter
from skimage.measure import marching_cubes

from napari_oct_lesion.cube import Floats, Pixels, Region
from napari_oct_lesion.imaging.resample import resize

_MAX_GRID = (64, 48, 80)  # Keeps the triangles few enough to turn under software OpenGL.
_FLOOR_GRID = (40, 40)


@dataclass(frozen=True, eq=False)
class Mesh:
    """Vertices as (B-scan, depth, A-scan), in voxels of the cube, and outward-facing triangles."""

    vertices: Floats
    faces: Pixels


def lesion_surface(region: Region, origin: tuple[int, ...] = (0, 0, 0)) -> Mesh | None:
    """A smooth closed surface. `region` may be a crop that starts at `origin`."""
    spans = [np.flatnonzero(region.any(axis=others)) for others in ((1, 2), (0, 2), (0, 1))]
    if spans[0].size == 0:
        return None
    crop = region[tuple(slice(span[0], span[-1] + 1) for span in spans)]
    # Depth is shrunk only so far that thin pockets survive.
    grid = np.maximum(np.minimum(crop.shape, _MAX_GRID), [1, crop.shape[1] // 4, 1])
    share = np.stack([resize(bscan, tuple(grid[1:])) for bscan in crop])
    share = resize(share.reshape(len(share), -1), (grid[0], grid[1] * grid[2])).reshape(grid)
    share = np.pad(share, 3)
    # Smoothing alone would erase a lesion that shows on one B-scan.
    smooth = np.maximum(gaussian_filter(share, (0.8, 0.8, 0.9)), 0.55 * share)
    level = 0.5 * min(2 * float(smooth.max()) - 1e-3, 0.95)
    vertices, faces, _, _ = marching_cubes(smooth, level, gradient_direction="ascent")
    start = np.add(origin, [span[0] for span in spans])
    vertices = (vertices - 2.5) * (crop.shape / grid) - 0.5 + start
    return Mesh(vertices.astype(np.float32), faces)


def floor_surface(depths: Floats, shape: tuple[int, ...]) -> Mesh | None:
    """A sheet through `depths` (rows of the cube), which are sampled evenly over the en-face."""
    known = np.isfinite(depths).all(axis=1)
    if not known.any():
        return None
    rows = np.flatnonzero(known)
    depths = depths[rows[np.searchsorted(rows, np.arange(len(depths))).clip(max=len(rows) - 1)]]
    grid = np.minimum(depths.shape, _FLOOR_GRID)
    sheet = gaussian_filter(median_filter(resize(depths, tuple(grid)), 3), 0.7)
    bscan, ascan = np.meshgrid(
        np.linspace(0, shape[0] - 1, grid[0]), np.linspace(0, shape[2] - 1, grid[1]), indexing="ij"
    )
    corner = np.arange(sheet.size).reshape(grid)[:-1, :-1].reshape(-1, 1)
    faces = np.concatenate(
        [corner + np.array(ends) for ends in ([0, grid[1], 1], [1, grid[1], grid[1] + 1])]
    )
    return Mesh(np.stack([bscan, sheet, ascan], -1).reshape(-1, 3).astype(np.float32), faces)
