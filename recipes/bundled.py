"""Retrain the bundled models, and write them into the package.

    python recipes/bundled.py FOLDER

FOLDER keeps the intermediate models, so a stopped run resumes.
"""

import sys
from functools import partial
from pathlib import Path

from from_yes_no import kept
from outlined import ALL_LESIONS, outlined_examples, tightened

from napari_oct_lesion.cli.console import progress_bar
from napari_oct_lesion.inference.description import BUNDLED, BUNDLED_MPB_CNN, WEIGHTS
from napari_oct_lesion.inference.model import Model, load_model
from napari_oct_lesion.inference.runners import graph_name
from napari_oct_lesion.training.examples import split_by_patient
from napari_oct_lesion.training.loop import Run, train
from napari_oct_lesion.training.settings import TrainingSettings

MPB_CNN = ALL_LESIONS.with_network("mpb-cnn", "light", False).but(inserted_share=0)
MODELS = {
    "segmenter": ("Bundled segmenter 2", ALL_LESIONS.but(steps=12000, learning_rate=6e-3)),
    "locator": ("Bundled locator 2", TrainingSettings.default("locator")),
    "mpb-cnn": ("Bundled MPB-CNN 1", MPB_CNN.but(steps=3000, batch_size=4)),
}
HELD_OUT = {"segmenter": 0, "locator": 0.1, "mpb-cnn": 0.25}
"""The default segmenter learns from all patients: its figures come from cross-validation."""

SOURCES = (
    "OCTID (Gholami et al., arXiv:1812.07056; Cirrus) with model-labelled outlines, and scans of "
    "Kermany et al. (Cell 172(5), 2018; Spectralis) with the outlines of "
    "github.com/akulistus/oct-segmentation-model."
)


def trained(folder: Path, run: Run) -> dict[str, Model]:
    examples, models = outlined_examples(folder, run), {}
    for key, (name, settings) in MODELS.items():
        own = list(map(tightened, examples)) if key == "segmenter" else examples
        make = partial(train, split_by_patient(own, HELD_OUT[key], 0), settings, name, run)
        models[key] = kept(folder / f"bundled-{key}.safetensors", settings.role, make)
    return models


def write_graphs() -> None:
    """The default models' ONNX graphs ship too, so that their first use needs no torch."""
    for graph in WEIGHTS.glob("*.onnx"):
        graph.unlink()
    for role, path in BUNDLED.items():
        (WEIGHTS / graph_name(path)).write_bytes(load_model(path, role, "cpu").traced())


if __name__ == "__main__":
    with progress_bar() as progress:
        for key, model in trained(Path(sys.argv[1]), Run(progress=progress)).items():
            data = f"{model.description.data} {SOURCES}"
            description = model.description.model_copy(update={"data": data})
            Model(model.network, description).save(BUNDLED.get(key, BUNDLED_MPB_CNN))
    write_graphs()
