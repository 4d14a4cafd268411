"""Yes/no labels for B-scans: a CSV table, or one folder per class."""

import csv
import io
import re
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from unicodedata import normalize

from napari_oct_lesion.cube import Cube
from napari_oct_lesion.errors import InputError, reading
from napari_oct_lesion.io.images import cube_files, entries
from napari_oct_lesion.io.read import READERS

MAX_TABLE_BYTES = 50_000_000
_WORDS: dict[str, bool | None] = {
    **dict.fromkeys(("yes", "y", "1", "true", "lesion", "fluid", "srf", "nrd", "positive"), True),
    **dict.fromkeys(("no", "n", "0", "false", "normal", "dry", "negative"), False),
    **dict.fromkeys(("", "?", "unsure", "unknown", "na", "n/a"), None),
}
_COLUMNS = {
    "file": ("file", "filename", "path", "image", "scan", "cube"),
    "label": ("label", "lesion", "fluid", "srf", "nrd", "subretinalfluid"),
    "bscan": ("bscan", "bscans", "slice"),
    "patient": ("patient", "patientid"),
}


@dataclass(frozen=True)
class Label:
    """`bscan` counts from 0; None means that the file is a single B-scan."""

    source: Path
    bscan: int | None
    has_lesion: bool
    patient: str


def bscan_index(label: Label, bscans: int) -> int:
    """Which B-scan the label is for, in a source that has `bscans` of them."""
    if label.bscan is None and bscans > 1:
        raise InputError(
            f'{label.source} has {bscans} B-scans, so its labels need a "bscan" column.'
        )
    if (label.bscan or 0) >= bscans:
        raise InputError(
            f"{label.source} has B-scans 0 to {bscans - 1}, but B-scan {label.bscan} is labelled."
        )
    return label.bscan or 0


def labels_for(cube: Cube, labels: Iterable[Label]) -> dict[int, bool]:
    """The labels of one cube by B-scan, whether they name the cube or the files in its folder."""
    assert cube.source is not None
    source = cube.source.resolve()
    files = cube_files(source) if source.is_dir() else []
    verdicts = {}
    for label in labels:
        path = label.source.parent.resolve() / label.source.name
        if path in files:
            verdicts[files.index(path)] = label.has_lesion
        elif path.resolve() == source:
            verdicts[bscan_index(label, len(cube.data))] = label.has_lesion
    return verdicts


def require_both_classes(has_lesion: Iterable[bool], source: object) -> None:
    """A classifier learns nothing from one class."""
    if len(present := set(has_lesion)) < 2:
        raise InputError(
            f'{source} has no B-scan labelled "{"no" if True in present else "yes"}"; training '
            "needs some with fluid and some without."
        )


def read_labels(path: Path) -> list[Label]:
    """The labels that say yes or no; "unsure" and empty ones are left out."""
    labels = _from_folders(path) if path.is_dir() else _from_table(path)
    unique: dict[tuple[Path, int], Label] = {}
    for label in labels:
        first = unique.setdefault((label.source.resolve(), label.bscan or 0), label)
        if (first.has_lesion, first.patient) != (label.has_lesion, label.patient):
            raise InputError(
                f"{path} lists B-scan {label.bscan or 0} of {label.source.name} twice, with "
                "different labels or patients."
            )
    return list(unique.values())


def _from_folders(root: Path) -> list[Label]:
    """Inside a class folder, each subfolder is a patient."""
    labels = []
    for folder in filter(Path.is_dir, entries(root)):
        name = folder.name.casefold()
        if name not in _WORDS:
            raise InputError(f'{folder} does not say its class: name the folders "yes" and "no".')
        if (has_lesion := _WORDS[name]) is None:
            continue
        for entry in entries(folder):
            patient = entry.name if entry.is_dir() else f"{name}/{entry.name}"
            labels += [Label(file, None, has_lesion, patient) for file in _scans_under(entry)]
    if not labels:
        raise InputError(f'{root} has no folders "yes" and "no" with B-scans in them.')
    return labels


def _scans_under(path: Path) -> list[Path]:
    if path.is_dir():
        return [file for entry in entries(path) for file in _scans_under(entry)]
    return [path] if path.suffix.lower() in READERS else []


def _from_table(path: Path) -> list[Label]:
    with reading(path, 'a table saved as "CSV UTF-8"'):
        if path.stat().st_size > MAX_TABLE_BYTES:
            raise InputError(f"{path} is larger than the limit of {MAX_TABLE_BYTES:,} bytes.")
        rows = _rows(path.read_text(encoding="utf-8-sig"), path)
    return [label for line, row in rows for label in _labels_in(row, path, f"{path}, line {line}")]


def _rows(text: str, path: Path) -> list[tuple[int, dict[str, str]]]:
    """The filled rows under the header, which may stand below a title."""
    for delimiter in ",;\t|":
        reader = csv.reader(io.StringIO(text), delimiter=delimiter, skipinitialspace=True)
        for _, header in zip(range(30), reader, strict=False):
            if columns := _columns(header, f"{path}, line {reader.line_num}"):
                return [
                    (
                        reader.line_num,
                        {name: "".join(row[i : i + 1]).strip() for name, i in columns.items()},
                    )
                    for row in reader
                    if row != header
                ]
    raise InputError(f'{path} has no header row with the columns "file" and "label".')


def _columns(header: list[str], where: str) -> dict[str, int] | None:
    plain = [re.sub(r"[\W_]", "", cell.casefold()) for cell in header]
    found = {
        name: [index for index, cell in enumerate(plain) if cell in spellings]
        for name, spellings in _COLUMNS.items()
    }
    if not (found["file"] and found["label"]):
        return None
    for name, indices in found.items():
        if len(indices) > 1:
            both = " and ".join(f'"{header[index]}"' for index in indices)
            raise InputError(f"{where}: the columns {both} could each be the {name}; keep one.")
    return {name: indices[0] for name, indices in found.items() if indices}


def _labels_in(row: dict[str, str], path: Path, where: str) -> list[Label]:
    word = re.sub(r"^([01])[.,]0+$", r"\1", row["label"].casefold())
    if word not in _WORDS:
        raise InputError(f'{where}: the label "{row["label"]}" is not yes, no or unsure.')
    if (has_lesion := _WORDS[word]) is None:
        return []
    for name in ("file", "patient"):
        if row.get(name) == "":
            raise InputError(f"{where}: the {name} is empty.")
    source = path.parent / row["file"].replace("\\", "/")
    if not source.exists():  # macOS spells an accent as two characters.
        source = Path(normalize("NFC", str(source)))
    if not source.exists():
        raise InputError(f"{where}: {source} does not exist.")
    patient = normalize("NFKC", row.get("patient", str(source))).casefold()
    if not row.get("bscan"):
        return [Label(source, None, has_lesion, patient)]
    span = re.fullmatch(r"(\d{1,5})(?:[.,]0)?(?:\s*[-\u2013]\s*(\d{1,5}))?", row["bscan"])
    if span is None or int(span[2] or span[1]) < int(span[1]):
        raise InputError(
            f'{where}: the B-scan "{row["bscan"]}" is not a number or a range (40-62).'
        )
    numbers = range(int(span[1]), int(span[2] or span[1]) + 1)
    return [Label(source, number, has_lesion, patient) for number in numbers]
