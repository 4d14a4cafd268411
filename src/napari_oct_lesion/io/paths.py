"""Names of scan files. `scan.e2e#2` is the second volume of a file or folder that holds several."""

import re
from pathlib import Path

from natsort import natsorted, ns

from napari_oct_lesion.errors import reading

_VOLUME = re.compile(r"(.+)#([1-9]\d{0,4})")
_MASK_NAME = re.compile(r"_mask$|^reference$", re.IGNORECASE)


def suffix_of(path: Path) -> str:
    return ".nii.gz" if path.name.lower().endswith(".nii.gz") else path.suffix.lower()


def stem_of(path: Path) -> str:
    return path.name[: len(path.name) - len(suffix_of(path))]


def name_of(path: Path) -> str:
    """The name of the cube at a path. A DICOM file's name may be all numbers and dots."""
    file, number = split_volume(path)
    whole = file.is_dir() or file.suffix[1:].isdecimal()
    return (file.resolve().name if whole else stem_of(file)) + (f"-{number}" if number else "")


def volume_path(path: Path, number: int) -> Path:
    return path.with_name(f"{path.name}#{number}")


def split_volume(path: Path) -> tuple[Path, int | None]:
    """The file or folder itself, and the volume's number if the path names one."""
    match = _VOLUME.fullmatch(path.name)
    if match is None or path.exists():
        return path, None
    return path.with_name(match[1]), int(match[2])


def exists(path: Path) -> bool:
    return split_volume(path)[0].exists()


def listing(folder: Path) -> list[Path]:
    """What a folder holds, in natural order (2 before 10), without hidden files."""
    with reading(folder, "a folder"):
        listed = [path for path in folder.iterdir() if not path.name.startswith(".")]
    return natsorted(listed, key=lambda path: path.name, alg=ns.IGNORECASE | ns.PATH)


def entries(folder: Path) -> list[Path]:
    """The listing without masks: ours, and those of the RETOUCH challenge."""
    return [path for path in listing(folder) if not _MASK_NAME.search(stem_of(path))]
