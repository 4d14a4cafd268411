"""A folder of results: a mask per cube, and one table of measurements."""

import csv
import hashlib
import itertools
from dataclasses import dataclass
from pathlib import Path

from filelock import FileLock
from platformdirs import user_cache_path

from napari_oct_lesion.cube import Cube, Lesion, Mask
from napari_oct_lesion.errors import InputError, reading
from napari_oct_lesion.files import replacing
from napari_oct_lesion.io.tiff import MASK_ENDING, write_tiff
from napari_oct_lesion.measure.volume import count_voxels, nanolitres, why_no_volume

TABLE_NAME = "measurements.csv"
_KEY_COLUMNS = {"name", "source", "mask", "mask_checksum"}

Row = dict[str, str]


@dataclass(frozen=True)
class Provenance:
    """Whose scan it is, what made its mask, and how much of that a person has seen."""

    made_by: str
    corrected: int = 0
    approved: int = 0
    patient: str = ""
    visit: str = ""
    reviewers: str = ""


def export_mask(folder: Path, cube: Cube, mask: Mask, provenance: Provenance) -> Path:
    """Write `<name>_mask.tif` and the cube's row in the table; both or neither.

    Only an earlier export of the same source is replaced, and a reviewed one only by a reviewed
    one. In every other case the name gets a number.
    """
    # Two commands may share the folder. The lock lies elsewhere, to leave only results in it.
    with FileLock(user_cache_path("napari-oct-lesion", ensure_exists=True) / "export.lock"):
        return _export(folder, cube, mask, provenance)


def _export(folder: Path, cube: Cube, mask: Mask, provenance: Provenance) -> Path:
    rows = read_table(folder)
    source = _as_text(str(cube.source.resolve()) if cube.source else cube.name)
    reviewed = provenance.corrected + provenance.approved > 0
    listed = {row["mask"].casefold(): row for row in rows}
    for number in itertools.count(1):
        name = cube.name if number == 1 else f"{cube.name}-{number}"
        path = folder / f"{name}{MASK_ENDING}"
        earlier = listed.get(_as_text(path.name).casefold())
        if _may_write(path, earlier, source, reviewed):
            break
    with replacing(path) as temporary:
        write_tiff(temporary, mask, cube.spacing)
        row = _measurements(name, cube, mask, provenance)
        row |= {
            "source": source,
            "mask": _as_text(path.name),
            "mask_checksum": _checksum(temporary),
        }
        rows = [old | row if old is earlier else old for old in rows] if earlier else [*rows, row]
        _write_table(folder / TABLE_NAME, rows)
    return path


def read_table(folder: Path) -> list[Row]:
    """The rows of earlier exports. A table that cannot be added to is refused, not replaced."""
    path = folder / TABLE_NAME
    if folder.is_file():
        raise InputError(f"{folder} is a file, not a folder for the results.")
    if not path.exists():
        return []
    with (
        reading(path, "a table of measurements"),
        path.open(encoding="utf-8-sig", newline="") as file,
    ):
        table = csv.DictReader(file, restval="")
        rows = list(table)
        if not set(table.fieldnames or ()) >= _KEY_COLUMNS or any(None in row for row in rows):
            raise InputError(
                f"{path} was written or saved by another program; move it or choose another folder."
            )
    return rows


def _may_write(path: Path, earlier: Row | None, source: str, reviewed: bool) -> bool:
    if earlier is None:
        return not path.exists()
    was_reviewed = any(
        earlier.get(f"bscans_{kind}", "0") != "0" for kind in ("corrected", "approved")
    )
    unchanged = not path.exists() or _checksum(path) == earlier["mask_checksum"]
    return earlier["source"] == source and unchanged and (reviewed or not was_reviewed)


def _measurements(name: str, cube: Cube, mask: Mask, provenance: Provenance) -> Row:
    voxels = {
        lesion: count_voxels(mask, lesion)
        for lesion in sorted(Lesion, key=lambda kind: kind != Lesion.SRF)
    }
    row = {"name": _as_text(name), "eye": cube.eye or ""}
    row |= {"patient": _as_text(provenance.patient), "visit": provenance.visit}
    for lesion, count in voxels.items():
        # The models look for SRF alone: another type that nobody drew is unknown, not zero.
        volume = nanolitres(cube, count) if count or lesion == Lesion.SRF else None
        row[f"{lesion.name.lower()}_nl"] = "" if volume is None else f"{volume:.4f}"
    steps = [f"{step:g}" for step in cube.spacing] if cube.spacing else ["", "", ""]
    return row | {
        "srf_voxels": str(voxels[Lesion.SRF]),
        "why_no_volume": _as_text(why_no_volume(cube) or ""),
        **dict(zip(("bscan_um", "depth_um", "ascan_um"), steps, strict=True)),
        "spacing_origin": cube.spacing_origin or "",
        "eye_origin": cube.eye_origin or "",
        "bscans": str(len(mask)),
        "bscans_corrected": str(provenance.corrected),
        "bscans_approved": str(provenance.approved),
        "reviewers": _as_text(provenance.reviewers),
        "made_by": _as_text(provenance.made_by),
    }


def _write_table(path: Path, rows: list[Row]) -> None:
    columns = list(dict.fromkeys(column for row in rows for column in row))
    # Excel reads UTF-8 only after a byte-order mark, which plain tables are better without.
    plain = all(cell.isascii() for row in rows for cell in row.values())
    encoding = "utf-8" if plain else "utf-8-sig"
    with (
        replacing(path) as temporary,
        temporary.open("w", encoding=encoding, errors="replace", newline="") as file,
    ):
        writer = csv.DictWriter(file, columns)
        writer.writeheader()
        writer.writerows(rows)


def _as_text(text: str) -> str:
    """A spreadsheet would run a cell that starts like a formula."""
    return f"'{text}" if text.lstrip().startswith(("=", "+", "-", "@")) else text


def _checksum(path: Path) -> str:
    with reading(path, "a mask"):
        return "sha256:" + hashlib.sha256(path.read_bytes()).hexdigest()[:16]
