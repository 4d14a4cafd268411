"""From a path to a cube, whatever the format."""

from collections.abc import Callable
from pathlib import Path

from napari_oct_lesion.cube import Cube
from napari_oct_lesion.errors import InputError
from napari_oct_lesion.io import images, tiff
from napari_oct_lesion.io.cirrus import read_cirrus
from napari_oct_lesion.jobs import Progress, no_progress

READERS: dict[str, Callable[[Path], Cube]] = {
    ".img": read_cirrus,
    **dict.fromkeys(tiff.SUFFIXES, tiff.read_tiff),
    **dict.fromkeys(images.PICTURE_SUFFIXES, images.read_picture),
}


def read_cube(path: Path | str, progress: Progress = no_progress) -> Cube:
    """Read a TIFF stack, a Cirrus .img, a single B-scan, or a folder of B-scans.

    Raises
    ------
    InputError
        With one sentence that names the file and the cause.
    """
    path = Path(path)
    if path.is_dir():
        return images.read_folder(path, progress)
    if not path.exists():
        raise InputError(f"{path} does not exist.")
    if path.suffix.lower() not in READERS:
        raise InputError(f"{path} is not of a type that can be read ({', '.join(READERS)}).")
    return READERS[path.suffix.lower()](path)


def find_cubes(path: Path) -> list[Path]:
    """The cubes at a path: the path itself, or those in a folder of cubes, at any depth."""
    if not path.is_dir():
        return [path]
    found = _cubes_in(path, set())
    if not found:
        raise InputError(
            f"{path} holds no scans of a type that can be read ({', '.join(READERS)})."
        )
    return found


def _cubes_in(folder: Path, seen: set[Path]) -> list[Path]:
    if folder.resolve() in seen:  # A link back up the tree.
        return []
    seen.add(folder.resolve())
    try:
        listed = images.entries(folder)
    except InputError:
        return [folder]  # Reading it names the cause, and its neighbours are still done.
    bscans = images.bscan_files(listed)
    single, cubes = set(bscans), []
    for entry in listed:
        if entry.is_dir():
            cubes += _cubes_in(entry, seen)
        elif entry.suffix.lower() in READERS and entry not in single:
            cubes.append(entry)
    # Beside whole cubes, pictures are scans of their own unless they form a numbered series.
    in_series = len({images.series_of(file) for file in bscans}) <= len(bscans) / 2
    return [folder, *cubes] if bscans and (in_series or not cubes) else cubes + bscans
