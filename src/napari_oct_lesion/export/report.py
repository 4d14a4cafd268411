"""The one-page report of a case, and the follow-up picture of an eye."""

import textwrap
import warnings
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure

from napari_oct_lesion.cube import EYE_NAMES, LESION_NAMES
from napari_oct_lesion.export import plots
from napari_oct_lesion.export.follow_up import Visit, change_maps, previous
from napari_oct_lesion.export.result import Result
from napari_oct_lesion.export.rows import rounded
from napari_oct_lesion.files import replacing
from napari_oct_lesion.measure.etdrs import FULLY_COVERED

_A4_INCHES = (8.27, 11.69)
_LEFT, _WIDTH = 0.06, 0.88
_KEY_BSCANS = 3
_NO_MAPS = """No change maps: both visits need a volume,
and to lie the same way round.
Say whether B-scan 0 is superior or inferior."""


def save_figure(figure: Figure, path: Path, dpi: int = 150) -> None:
    """Without a date, so that an anonymous file holds none."""
    kind = path.suffix[1:]
    with replacing(path) as temporary, warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph")  # A name in a script that the font lacks.
        undated = {"CreationDate": None} if kind == "pdf" else None
        figure.savefig(temporary, format=kind, dpi=dpi, metadata=undated)


def write_report(path: Path, result: Result, visits: list[Visit]) -> None:
    """`visits` are the eye's, up to this one."""
    with plots.plain_style():
        page = Figure(_A4_INCHES)
        _heading(page, result)
        _table(page, result)
        _bscans(page, result)
        if result.measurements.fovea:
            _maps(page, result)
            _course(page, visits)
        page.text(
            _LEFT,
            0.018,
            "* The scan covers only part of the region.   n/a: not covered, or not measured.   "
            "B-scans count from 0.\nnapari-oct-lesion is research software, not a medical device.",
            color="0.35",
            size=6.5,
        )
        save_figure(page, path)


def write_follow_up(path: Path, visits: list[Visit]) -> None:
    """The volumes over all visits, and each map's change between the last two."""
    with plots.plain_style():
        figure = Figure((9, 5.4), layout="constrained")
        places = iter(figure.subplots(2, 3).flat)
        figure.suptitle(f"{_short(visits[0].patient, 40)}, {EYE_NAMES[visits[0].eye]}", size=11)
        plots.draw_course(next(places), visits)
        before = previous(visits, visits[-1])
        if not change_maps(before, visits[-1]):
            plots.say(next(places), _NO_MAPS)
        for name, change in change_maps(before, visits[-1]).items():
            axes = next(places)
            plots.draw_change(axes, change, visits[-1].sides)
            axes.set_title(f"{name}, µm: {before.when} to {visits[-1].when}")
        for axes in places:
            axes.set_axis_off()
        save_figure(figure, path, dpi=120)


def _short(words: str, width: int) -> str:
    words = " ".join(words.split())
    return words if len(words) <= width else f"{words[: width - 1]}\u2026"


def _heading(page: Figure, result: Result) -> None:
    cube, provenance, found = result.cube, result.provenance, result.measurements
    count = len(cube.data)
    patient = _short(cube.patient, 28) or "No patient ID"
    title = f"{patient}  ·  {EYE_NAMES[cube.eye]}  ·  {result.visit or 'No date'}"
    page.text(_LEFT, 0.962, title, size=14, weight="bold")
    steps = " \u00d7 ".join(f"{step:.4g}" for step in cube.spacing or ())
    status = f"{provenance.approved} of {count} B-scans approved, "
    status += f"{provenance.corrected} more corrected or loaded"
    lines = (
        f"Scan: {_short(cube.name, 105)}",
        f"{count} B-scans, "
        + (f"{steps} µm ({cube.spacing_origin})" if steps else "spacing unknown"),
        f"Model: {_short(provenance.made_by, 100) or 'none'}",
        f"Review: {status if provenance.is_reviewed else 'automatic outlines, NOT REVIEWED'}"
        + (f" ({_short(provenance.reviewers, 60)})" if provenance.reviewers else ""),
    )
    page.text(_LEFT, 0.953, "\n".join(lines), va="top", linespacing=1.4)
    alerts = [f"No volume: {found.why_no_volume}." if found.why_no_volume else ""]
    alerts += [f"{found.warning}." if found.warning not in ("", found.why_no_volume) else ""]
    words = textwrap.fill(" ".join(alerts).strip(), 120, max_lines=2)
    page.text(_LEFT, 0.901, words, va="top", color="#b01818", weight="bold")


def _table(page: Figure, result: Result) -> None:
    found = result.measurements
    single = len(result.cube.data) == 1
    headings = ("Volume\nnL", "1 mm\nnL", "3 mm\nnL", "6 mm\nnL", "Area\nmm²", "Height\nµm")
    headings += ("Width\nµm", "Grey\nlevel", "Lesions")  # type: ignore[assignment]
    places = np.linspace(0.39, _LEFT + _WIDTH, len(headings))

    def write(y: float, cells: list[str], **style: object) -> None:
        for x, cell in zip(places, cells, strict=False):
            page.text(x, y, cell, style, ha="right")

    write(0.853, list(headings), color="0.35")
    for y, (lesion, name) in zip(0.835 - 0.016 * np.arange(4), LESION_NAMES.items(), strict=True):
        page.text(_LEFT, y, "\u25a0", color=plots.colour(lesion))
        page.text(_LEFT + 0.016, y, f"{lesion.name}  {name}")
        if (size := found.totals.get(lesion)) is None:
            write(y, ["n/a"])
            continue
        circles = [
            rounded(sector.volumes_nl.get(lesion), 1) + "*" * (sector.covered < FULLY_COVERED)
            for sector in list(found.sectors.values())[:3]
        ]
        area = size.bscan_area_mm2 if single else size.en_face_area_mm2
        cells = [
            rounded(size.volume_nl, 1),
            *(circles or ["n/a"] * 3),
            rounded(area, 3 if single else 2),
        ]
        cells += [rounded(value, 0) for value in (size.height_um, size.width_um)]
        grey = "n/a" if size.reflectivity is None else f"{size.reflectivity:.3g}"
        write(y, [*cells, grey, str(len(found.separate[lesion]))])
    if found.fovea:
        page.text(
            _LEFT,
            0.765,
            f"Central subfield thickness {rounded(found.central_thickness_um, 0)} µm.   Fovea: "
            f"B-scan {found.fovea.bscan:.0f}, A-scan {found.fovea.ascan:.0f}, "
            f"{found.fovea.origin}.",
        )


def _bscans(page: Figure, result: Result) -> None:
    """Through the fovea, and where each of the largest lesion types is highest."""
    found, count = result.measurements, len(result.cube.data)
    titles = (
        {int(np.clip(round(found.fovea.bscan), 0, count - 1)): ["fovea"]} if found.fovea else {}
    )
    for lesion, size in sorted(found.totals.items(), key=lambda item: -item[1].voxels):
        if size.bscan is not None:
            titles.setdefault(size.bscan, []).append(f"highest {lesion.name}")
    for index in (count // 2, count // 4, 3 * count // 4):
        titles.setdefault(index, [])
    for place, (index, words) in enumerate(list(titles.items())[:_KEY_BSCANS]):
        box = (
            (_LEFT + 0.297 * place, 0.6, 0.286, 0.135)
            if count > 1
            else (_LEFT, 0.42, _WIDTH, 0.315)
        )
        axes = page.add_axes(box)
        plots.draw_bscan(axes, result, index)
        axes.set_title(_short(", ".join([f"B-scan {index}", *words]), 40), pad=3)


def _maps(page: Figure, result: Result) -> None:
    lesions = page.add_axes((_LEFT, 0.39, 0.26, 0.184), title="Lesions, en face")
    plots.draw_en_face(lesions, result)
    plots.draw_thickness(
        page.add_axes((0.345, 0.39, 0.26, 0.184), title="Retinal thickness, µm"), result
    )
    plots.draw_3d(page.add_axes((0.67, 0.385, 0.28, 0.19), projection="3d"), result)
    page.text(0.81, 0.581, "3D, depth stretched twofold", ha="center", size=8)
    for place, lesion in enumerate([None, *LESION_NAMES]):
        title = f"{lesion.name}, nL" if lesion else "Thickness, µm"
        axes = page.add_axes((_LEFT + 0.178 * place, 0.232, 0.168, 0.119), title=title)
        plots.draw_sectors(axes, result, lesion)


def _course(page: Figure, visits: list[Visit]) -> None:
    axes = page.add_axes((0.1, 0.075, 0.42, 0.125), title="Follow-up")
    if not visits or visits[0].day == visits[-1].day:
        plots.say(
            axes, "No earlier visit of this eye.\nVisits need a patient ID, an eye and a date."
        )
        return
    plots.draw_course(axes, visits)
    before = previous(visits, visits[-1])
    changes = change_maps(before, visits[-1])
    retina = changes.pop("Retina", None)
    if retina is None:
        plots.say(page.add_axes((0.55, 0.085, 0.39, 0.113)), _NO_MAPS)
    elif changes:
        most = max(changes, key=lambda name: np.nansum(np.abs(changes[name])))
        for left, name, change in ((0.55, most, changes[most]), (0.77, "Retina", retina)):
            axes = page.add_axes((left, 0.085, 0.16, 0.113))
            plots.draw_change(axes, change, visits[-1].sides)
            axes.set(title=f"{name} change, µm", xlabel=f"since {before.when}")
