"""All measurements of one cube. See docs/measurements.md."""

from dataclasses import dataclass, field

import numpy as np

from napari_oct_lesion.analysis import Analysis
from napari_oct_lesion.cube import Cube, Floats, Lesion
from napari_oct_lesion.errors import InputError
from napari_oct_lesion.measure.etdrs import LEAST_COVERED, Grid
from napari_oct_lesion.measure.fovea import Fovea, find_fovea
from napari_oct_lesion.measure.lesions import Size, lesion_sizes
from napari_oct_lesion.measure.runs import VALUE, heights_of, runs_of
from napari_oct_lesion.measure.volume import (
    CUBIC_UM_PER_NL,
    is_too_unreadable,
    scan_warning,
    spacing_warning,
    why_no_volume,
)


@dataclass(frozen=True)
class Sector:
    """A circle or sector of the ETDRS grid. The scan covers the share `covered` of it.

    If that is too little, it has no figures.
    """

    covered: float
    volumes_nl: dict[Lesion, float]
    thickness_um: float | None


@dataclass(frozen=True, eq=False)
class Measurements:
    """Only the lesion types that were looked for have entries; on an unreadable scan, none has.

    The maps are (B-scan, A-scan). They, `fovea` and `sectors` exist only where there is a volume.
    """

    why_no_volume: str | None
    warning: str
    totals: dict[Lesion, Size] = field(default_factory=dict)
    separate: dict[Lesion, tuple[Size, ...]] = field(default_factory=dict)
    heights_um: dict[Lesion, Floats] = field(default_factory=dict)
    thickness_um: Floats | None = None
    fovea: Fovea | None = None
    sectors: dict[str, Sector] = field(default_factory=dict)

    @property
    def central_thickness_um(self) -> float | None:
        """The central subfield thickness: ILM to Bruch's membrane, over the central 1 mm."""
        return self.sectors["central 1 mm"].thickness_um if self.sectors else None


def measure_cube(
    cube: Cube, analysis: Analysis, fovea: tuple[float, float] | None = None
) -> Measurements:
    """Sizes per lesion and per type, thickness, and the ETDRS grid.

    `fovea` is a (B-scan, A-scan); without it, the foveal pit is searched for.
    """
    reason = why_no_volume(cube, analysis.unreadable)
    warning = "; ".join(filter(None, (scan_warning(analysis.unreadable), spacing_warning(cube))))
    if is_too_unreadable(cube, analysis.unreadable):
        return Measurements(reason, warning)
    if analysis.mask.shape != cube.data.shape or analysis.mask.dtype != np.uint8:
        raise InputError(f"The mask must be uint8 in the shape of {cube.name}, {cube.data.shape}.")
    runs = runs_of(np.ascontiguousarray(analysis.mask))
    if runs[:, VALUE].max(initial=0) > max(Lesion):
        raise InputError(f"The mask of {cube.name} holds values that are no lesion type.")
    heights = heights_of(runs, max(Lesion) + 1, *cube.data.shape[::2])
    sizes = lesion_sizes(cube, runs, heights)
    totals = {lesion: sizes[lesion][0] for lesion in analysis.lesions}
    separate = {lesion: sizes[lesion][1] for lesion in analysis.lesions}
    if reason or cube.spacing is None:
        return Measurements(reason, warning, totals, separate)

    heights_um = heights.astype(np.float32) * np.float32(cube.spacing.depth)
    thickness = np.full_like(heights_um[0], np.nan)
    if analysis.surfaces is not None:
        thickness = np.diff(analysis.surfaces, axis=1)[:, 0] * np.float32(cube.spacing.depth)
        thickness[list(analysis.unreadable)] = np.nan
    centre = (
        Fovea(*fovea, "placed by the user")
        if fovea
        else find_fovea(thickness - heights_um.sum(axis=0), cube.spacing)
    )
    maps = {lesion: heights_um[lesion] for lesion in analysis.lesions}
    sectors = _sectors(Grid(cube, centre), maps, thickness)
    return Measurements(None, warning, totals, separate, maps, thickness, centre, sectors)


def _sectors(grid: Grid, heights_um: dict[Lesion, Floats], thickness: Floats) -> dict[str, Sector]:
    scanned, measured = (
        grid.integrals(np.ones_like(thickness)),
        grid.integrals(np.isfinite(thickness)),
    )
    retina = grid.integrals(np.nan_to_num(thickness))
    volumes = {lesion: grid.integrals(heights) for lesion, heights in heights_um.items()}
    sectors = {}
    for name, area in grid.areas_um2.items():
        covered = min(scanned[name] / area, 1.0)
        sectors[name] = Sector(
            covered,
            {
                lesion: integrals[name] / CUBIC_UM_PER_NL
                for lesion, integrals in volumes.items()
                if covered >= LEAST_COVERED
            },
            retina[name] / measured[name] if measured[name] >= LEAST_COVERED * area else None,
        )
    return sectors
