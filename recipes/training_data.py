"""The public scans that may train shipped weights, found through OCT_LESION_DATA."""

import csv
import os
import sys
from pathlib import Path

import numpy as np
from PIL import Image
from skimage.segmentation import flood

from napari_oct_lesion.cube import Lesion
from napari_oct_lesion.training.examples import Example


def data_folder() -> Path:
    if "OCT_LESION_DATA" not in os.environ:
        sys.exit("Set OCT_LESION_DATA to the folder of real scans; see docs/accuracy.md.")
    return Path(os.environ["OCT_LESION_DATA"])


def rows_of(path: Path) -> list[dict[str, str]]:
    with path.open(newline="", encoding="utf-8") as file:
        return list(csv.DictReader(file))


def grey(path: Path) -> np.ndarray:
    return np.array(Image.open(path).convert("L"))


def octid() -> dict[str, Example]:
    """Cirrus scans with yes/no labels. There are no patient ids, and one scan per volume."""
    folder = data_folder() / "octid"
    diabetic = rows_of(Path(__file__).with_name("octid_dr_model_labelled.csv"))
    labels = {
        row["file"]: "no" if row.get("diagnosis") == "MH" else row["subretinal_fluid"]
        for row in rows_of(folder / "labels.csv") + diabetic
    }
    return {
        file: Example.of(grey(folder / file), file, label == "yes")
        for file, label in labels.items()
        if label in ("yes", "no")
    }


def spectralis_scans() -> dict[str, tuple[np.ndarray, np.ndarray, str]]:
    """Each scan as it was published, its mask, and its patient."""
    folder = data_folder() / "spectralis-lesions"
    return {
        row["file"]: (
            grey(folder / "images" / row["file"]),
            np.array(Image.open((folder / "masks" / row["file"]).with_suffix(".png"))),
            row["patient"],
        )
        for row in rows_of(folder / "labels.csv")
    }


def spectralis(with_outlines: bool) -> dict[str, Example]:
    """Spectralis scans. Without outlines, a mask says only whether there is subretinal fluid."""
    examples = {}
    for file, (image, mask, patient) in spectralis_scans().items():
        example = Example.of(
            _without_white_wedges(image), patient, bool((mask == Lesion.SRF).any())
        )
        examples[file] = example.outlined(mask, Lesion) if with_outlines else example
    return examples


def _without_white_wedges(image: np.ndarray) -> np.ndarray:
    """A white wedge would be taken for the pigment epithelium when lesions are inserted."""
    white = np.pad(image > 240, 1, constant_values=True)
    wedges = flood(white, (0, 0))[1:-1, 1:-1]
    return np.where(wedges, np.uint8(np.percentile(image, 20)), image)
