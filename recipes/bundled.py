"""Retrain the two bundled models, and write them into the package.

    python recipes/bundled.py FOLDER

FOLDER keeps the intermediate models, so a stopped run resumes. A segmenter trained from yes/no
labels outlines the Cirrus scans; a few model-labelled points mend its mistakes. Those outlines
and the Spectralis ones then train the bundled pair.
"""

import argparse
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np
from from_yes_no import kept, two_stages
from scipy import ndimage
from training_data import octid, rows_of, spectralis

from napari_oct_lesion import refine
from napari_oct_lesion.cli.console import progress_bar
from napari_oct_lesion.imaging.frame import FRAME_PIXEL_UM
from napari_oct_lesion.inference.description import BUNDLED
from napari_oct_lesion.inference.model import Model
from napari_oct_lesion.inference.predict import lesion_probability
from napari_oct_lesion.training.examples import Example, split_by_patient
from napari_oct_lesion.training.loop import Run, train
from napari_oct_lesion.training.settings import TrainingSettings

STEPS = {"segmenter": 12000, "locator": 6000}
SOURCES = (
    "OCTID (Gholami et al., arXiv:1812.07056; Cirrus) with model-labelled outlines, and scans of "
    "Kermany et al. (Cell 172(5), 2018; Spectralis) with the outlines of "
    "github.com/akulistus/oct-segmentation-model."
)
POINTS = rows_of(Path(__file__).with_name("octid_points_model_labelled.csv"))


def taught(file: str, example: Example, teacher: Model) -> Example | None:
    frame = example.frame
    fluid = lesion_probability(teacher, frame) > 0.5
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
    return example.outlined(fluid) if fluid.any() else None


def outlined_examples(teacher: Model) -> list[Example]:
    cirrus = [
        taught(file, example, teacher) if example.has_lesion else example
        for file, example in octid().items()
    ]
    # Diseased dry scans hold the look-alikes, so healthy ones are drawn less often.
    return [
        replace(example, weight=0.5) if example.patient.startswith("Normal/") else example
        for example in (*cirrus, *spectralis(with_outlines=True).values())
        if example is not None
    ]


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--only", choices=list(STEPS))
    arguments = parser.parse_args()
    with progress_bar() as progress:
        run = Run(progress=progress)
        examples = outlined_examples(two_stages("ours", arguments.folder, run)[1])
        for role in [arguments.only] if arguments.only else STEPS:
            settings = TrainingSettings.default(role).but(steps=STEPS[role], validation_share=0.1)
            split = split_by_patient(examples, settings.validation_share, settings.seed)
            make = partial(train, split, settings, f"Bundled {role} 1", run)
            model = kept(arguments.folder / f"bundled-{role}.safetensors", role, make)
            data = f"{model.description.data} {SOURCES}"
            Model(model.network, model.description.model_copy(update={"data": data})).save(
                BUNDLED[role]
            )
