"""The outlined examples that train the bundled models.

A segmenter trained from yes/no labels outlines the subretinal fluid of the Cirrus scans, and a
few model-labelled points mend its mistakes. The Spectralis scans have outlines of all four types.
"""

from collections import Counter
from dataclasses import replace
from pathlib import Path

import numpy as np
from from_yes_no import two_stages
from scipy import ndimage
from training_data import octid, rows_of, spectralis

from napari_oct_lesion import Lesion, refine
from napari_oct_lesion.imaging.frame import FRAME_PIXEL_UM
from napari_oct_lesion.inference.model import Model
from napari_oct_lesion.inference.predict import analyse_frame
from napari_oct_lesion.training.examples import Example
from napari_oct_lesion.training.labels import RETINA, SRF
from napari_oct_lesion.training.loop import Run
from napari_oct_lesion.training.settings import TrainingSettings

ALL_LESIONS = TrainingSettings(lesions=("IRF", "SRF", "PED", "CNV"), inserted_share=0.1)
THICK_ROWS = 8
POINTS = rows_of(Path(__file__).with_name("octid_points_model_labelled.csv"))
KNOWN = {
    "Normal": tuple(Lesion),
    "MH": (Lesion.SRF, Lesion.PED, Lesion.CNV),
    "DR": (Lesion.SRF, Lesion.PED, Lesion.CNV),
    "CSR": (Lesion.SRF,),
}
"""By diagnosis, the types that are outlined or taken to be absent. The others are unknown."""


def taught(file: str, example: Example, teacher: Model) -> Example | None:
    diagnosis = file.partition("/")[0]
    if not example.has_lesion:
        # Diseased dry scans hold the look-alikes, so they are drawn more often than healthy ones.
        example = replace(example, weight=0.5 if diagnosis == "Normal" else 2.0)
        return example.outlined(np.zeros_like(example.packed), KNOWN[diagnosis])
    frame = example.frame
    fluid = analyse_frame(teacher, frame).mask == Lesion.SRF
    for point in (point for point in POINTS if point["file"] == file):
        if point["is"] == "unclear":
            return None
        y, x = (
            int(float(point[axis]) * side)
            for axis, side in zip(("down", "across"), frame.shape, strict=True)
        )
        seed = np.zeros_like(fluid)
        seed[y - 2 : y + 3, x - 2 : x + 3] = True
        pocket = refine(frame, seed, 1000, pixel_um=FRAME_PIXEL_UM)
        fluid = fluid | pocket if point["is"] == "srf" else fluid & ~ndimage.binary_dilation(pocket)
    # People draw a smooth line through the shaggy roof, and around debris.
    fluid = ndimage.gaussian_filter(ndimage.binary_fill_holes(fluid).astype(float), (1, 1.5)) > 0.5
    return example.outlined(fluid * np.uint8(Lesion.SRF), KNOWN[diagnosis]) if fluid.any() else None


def tightened(example: Example) -> Example:
    """The teacher draws Cirrus pockets too generously, so the level set places roof and floor.

    It is left out of thin pockets, where it is the less accurate of the two.
    """
    if not (example.has_lesion and example.patient.partition("/")[0] in KNOWN):
        return example
    labels = example.labels.copy()
    fluid = labels == SRF
    near = ndimage.binary_dilation(fluid, iterations=2)
    dark = refine(example.frame, fluid, pixel_um=FRAME_PIXEL_UM, within=near)
    dark = ndimage.binary_fill_holes(dark)
    excess = fluid & ~dark & (fluid.sum(axis=0) >= THICK_ROWS)
    labels[excess] = SRF | RETINA
    labels[excess & ndimage.binary_dilation(dark, np.ones((3, 1)), 2)] = RETINA
    labels[dark & ~fluid] |= SRF
    return replace(example, outline=labels)


def outlined_examples(folder: Path, run: Run) -> list[Example]:
    """The teacher is kept in `folder`, and trained first if it is not there."""
    teacher = two_stages("ours", folder, run)[1]
    cirrus = [taught(file, example, teacher) for file, example in octid().items()]
    drawn = list(spectralis(with_outlines=True).values())
    # One patient's scans are near copies, so each counts for less.
    scans = Counter(example.patient for example in drawn)
    drawn = [replace(example, weight=2 / scans[example.patient] ** 0.5) for example in drawn]
    return [*filter(None, cirrus), *drawn]
