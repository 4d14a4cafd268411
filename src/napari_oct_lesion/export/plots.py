"""The pictures of the report, each drawn into given axes."""

from collections.abc import Sequence
from typing import Any

import matplotlib as mpl
import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import LightSource
from matplotlib.patches import Circle, Wedge
from mpl_toolkits.mplot3d.art3d import Poly3DCollection

from napari_oct_lesion.cube import LESION_COLOURS, LESION_NAMES, Cube, Floats, Lesion, Pixels
from napari_oct_lesion.export.follow_up import Visit
from napari_oct_lesion.export.result import Result
from napari_oct_lesion.imaging.display import SURFACE_COLOURS, contrast_limits, projection
from napari_oct_lesion.measure.etdrs import FULLY_COVERED, RADII_UM, side_names, superior_is_last
from napari_oct_lesion.measure.surface import floor_surface, lesion_surface

_RADII_MM = np.divide(RADII_UM, 1000)


def plain_style() -> Any:
    """Names from files must not be read as formulas."""
    return mpl.rc_context({"text.parse_math": False, "font.size": 7.5, "axes.titlesize": 8})


def colour(lesion: Lesion, shade: float = 1.0) -> tuple[float, float, float]:
    red, green, blue = np.multiply(LESION_COLOURS[lesion], shade / 255)
    return red, green, blue


def say(axes: Axes, words: str) -> None:
    axes.set_axis_off()
    axes.figure.text(
        0.5, 0.5, words, ha="center", va="center", color="0.4", transform=axes.transAxes
    )


def draw_bscan(axes: Axes, result: Result, index: int) -> None:
    data, mask, surfaces = result.cube.data, result.analysis.mask[index], result.analysis.surfaces
    low, high = contrast_limits(data)
    axes.imshow(data[index], cmap="gray", vmin=low, vmax=high, aspect="auto")
    for lesion in Lesion:
        if (mask == lesion.value).any():
            axes.contour(mask == lesion.value, [0.5], colors=[colour(lesion)], linewidths=0.6)
    if surfaces is not None and np.isfinite(surfaces[index]).all():
        for line, shade in zip(surfaces[index], SURFACE_COLOURS, strict=True):
            axes.plot(line, color=np.divide(shade, 255), linewidth=0.4)
        top, bottom = surfaces[index].min(), surfaces[index].max()
        margin = max(0.55 * len(mask) - (bottom - top), 0.1 * len(mask)) / 2
        axes.set_ylim(min(bottom + margin, len(mask) - 1), max(top - margin, 0))
    axes.set_axis_off()


def _show_en_face(axes: Axes, result: Result, values: Pixels, **style: Any) -> Any:
    """In mm from the fovea, with the grid over it."""
    cube, fovea = result.cube, result.measurements.fovea
    assert cube.spacing is not None and fovea is not None
    count, _, columns = cube.data.shape
    left, right = (np.array([-0.5, columns - 0.5]) - fovea.ascan) * cube.spacing.ascan / 1000
    first, last = (np.array([-0.5, count - 0.5]) - fovea.bscan) * cube.spacing.bscan / 1000
    upwards = 1 if superior_is_last(cube) else -1
    extent = (left, right, upwards * last, upwards * first)
    image = axes.imshow(values, extent=extent, interpolation="bilinear", **style)
    axes.set(xlim=(left, right), ylim=sorted(extent[2:]))
    return image


def _draw_grid(axes: Axes, sides: Sequence[str], shade: str) -> None:
    for radius in _RADII_MM:
        axes.add_patch(Circle((0, 0), radius, fill=False, color=shade, linewidth=0.5))
    for angle in np.radians([45, 135, 225, 315]):
        ends = _RADII_MM[[0, 2]]
        axes.plot(ends * np.cos(angle), ends * np.sin(angle), color=shade, linewidth=0.5)
    axes.set(xticks=[], yticks=[], frame_on=False)
    axes.set_xlabel(f"\u2190 {sides[3]}     \u2193 {sides[2]}     {sides[1]} \u2192", labelpad=1)


def draw_en_face(axes: Axes, result: Result) -> None:
    _show_en_face(axes, result, projection(result.cube.data), cmap="gray", vmin=0, vmax=255)
    heights = result.measurements.heights_um
    for lesion in (kind for kind in reversed(LESION_NAMES) if kind in heights):
        layer = np.empty((*heights[lesion].shape, 4))
        layer[..., :3] = colour(lesion)
        layer[..., 3] = np.where(
            heights[lesion] > 0, np.clip(0.35 + heights[lesion] / 300, 0, 0.9), 0
        )
        _show_en_face(axes, result, layer)
    _draw_grid(axes, side_names(result.cube), "white")


def draw_thickness(axes: Axes, result: Result) -> None:
    thickness = result.measurements.thickness_um
    assert thickness is not None
    image = _show_en_face(axes, result, thickness, cmap="turbo", vmin=100, vmax=600)
    _draw_grid(axes, side_names(result.cube), "black")
    axes.figure.colorbar(image, cax=axes.inset_axes((1.02, 0, 0.04, 1)), extend="both")


def draw_sectors(axes: Axes, result: Result, lesion: Lesion | None) -> None:
    """A lesion type's nL in each sector, or for None the retina's thickness."""
    sectors = [
        s for name, s in result.measurements.sectors.items() if name[-4:] not in ("3 mm", "6 mm")
    ]
    for number, sector in enumerate(sectors):
        value = sector.volumes_nl.get(lesion) if lesion else sector.thickness_um
        ring, angle = (number + 3) // 4, 90 - 90 * ((number - 1) % 4)
        distance = _RADII_MM[ring - 1 : ring + 1].mean() if ring else 0
        if value is None and ring:
            width = _RADII_MM[ring] - _RADII_MM[ring - 1]
            axes.add_patch(
                Wedge((0, 0), _RADII_MM[ring], angle - 45, angle + 45, width=width, color="0.9")
            )
        words = "n/a" if value is None else f"{value:.{int(bool(lesion) and value < 10)}f}"
        words += "*" * (value is not None and sector.covered < FULLY_COVERED)
        place = distance * np.cos(np.radians(angle)), distance * np.sin(np.radians(angle))
        axes.text(*place, words, ha="center", va="center", fontsize=6)
    _draw_grid(axes, side_names(result.cube), "0.5")
    axes.set(xlim=(-3.05, 3.05), ylim=(-3.05, 3.05), aspect="equal", xlabel="")


def draw_3d(axes: Any, result: Result) -> None:
    """The lesions over Bruch's membrane, stretched in depth."""
    cube, analysis = result.cube, result.analysis
    light = LightSource(300, 50)

    def add(mesh: Any, shade: Any) -> None:
        if mesh is not None:
            # Mirroring an axis turns the triangles inside out, and they would be lit from behind.
            corners = _in_mm(mesh.vertices, cube)[
                mesh.faces[:, :: -1 if superior_is_last(cube) else 1]
            ]
            axes.add_collection3d(
                Poly3DCollection(
                    corners, facecolors=shade, shade=True, lightsource=light, antialiased=False
                )
            )

    axes.computed_zorder = False
    if analysis.surfaces is not None:
        add(floor_surface(analysis.surfaces[:, 1], cube.data.shape), (0.93, 0.78, 0.68))
    for lesion in (Lesion.PED, Lesion.CNV, Lesion.SRF, Lesion.IRF):  # From the deepest up.
        if lesion in result.measurements.totals and result.measurements.totals[lesion].voxels:
            add(lesion_surface(analysis.mask == lesion.value), colour(lesion))
    corner = _in_mm(np.array([cube.data.shape], np.float32), cube)[0]
    axes.set(xlim=sorted((0, corner[0])), ylim=sorted((0, corner[1])))
    axes.set_box_aspect((*np.abs(corner[:2]), 2 * np.ptp(axes.get_zlim())), zoom=1.25)
    axes.view_init(32, -70)
    axes.set_axis_off()
    axes.set_rasterized(True)


def _in_mm(vertices: Floats, cube: Cube) -> Floats:
    """x to the right, y to the picture's top, z out of the retina."""
    bscan, depth, ascan = (vertices * np.divide(cube.spacing or 0, 1000)).T
    return np.column_stack([ascan, bscan if superior_is_last(cube) else -bscan, -depth])


def draw_course(axes: Axes, visits: Sequence[Visit]) -> None:
    days = [visit.day for visit in visits]
    for lesion in LESION_NAMES:
        volumes = [visit.volumes_nl.get(lesion, np.nan) for visit in visits]
        axes.plot(days, volumes, "o-", color=colour(lesion, 0.8), markersize=3, label=lesion.name)
    span = max(days[-1] - days[0], 1)
    labelled = [visits[0]]
    for visit in visits[1:]:
        if visit.day - labelled[-1].day > span / 10:
            labelled.append(visit)
    axes.set_xticks([v.day for v in labelled], [v.when for v in labelled], rotation=25, ha="right")
    axes.set(ylabel="nL", ylim=(0, None))
    axes.legend(frameon=False, ncols=2, fontsize=6)
    axes.spines[["top", "right"]].set_visible(False)


def draw_change(axes: Axes, change_um: Floats, sides: Sequence[str]) -> None:
    """Red is thicker than before; grey was not scanned both times."""
    reach = max(float(np.abs(np.nan_to_num(change_um)).max()), 20)
    shades = mpl.colormaps["RdBu_r"].with_extremes(bad="0.8")
    edge = _RADII_MM[-1]
    image = axes.imshow(
        change_um, shades, vmin=-reach, vmax=reach, extent=(-edge, edge, -edge, edge)
    )
    _draw_grid(axes, sides, "0.4")
    axes.figure.colorbar(image, cax=axes.inset_axes((1.02, 0, 0.04, 1)))
