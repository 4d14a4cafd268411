"""The paper's two stages: yes/no labels train a locator, whose pseudo-labels train a segmenter."""

from collections.abc import Sequence
from itertools import groupby
from pathlib import Path

from napari_oct_lesion.errors import InputError
from napari_oct_lesion.inference.model import Model
from napari_oct_lesion.io.label_table import Label, bscan_index
from napari_oct_lesion.io.read import read_cube
from napari_oct_lesion.jobs import Progress, no_progress, tracked
from napari_oct_lesion.pseudolabels.from_heatmap import Refinement
from napari_oct_lesion.training.examples import Example, Split
from napari_oct_lesion.training.loop import Run, train
from napari_oct_lesion.training.pseudo_labelling import with_pseudo_labels
from napari_oct_lesion.training.settings import TrainingSettings


def labelled_examples(labels: Sequence[Label], progress: Progress = no_progress) -> list[Example]:
    """Read the labelled B-scans, each file once."""
    ordered = sorted(labels, key=lambda label: (label.source, label.bscan or 0))
    by_file = [list(group) for _, group in groupby(ordered, key=lambda label: label.source)]
    examples = []
    for group in tracked(by_file, "Reading scans", progress):
        cube = read_cube(group[0].source)
        for label in group:
            bscan = cube.data[bscan_index(label, len(cube.data))]
            examples.append(Example.of(bscan, label.patient, label.has_lesion, cube.pixel_um))
    return examples


def train_segmenter(
    split: Split,
    locator: Model,
    settings: TrainingSettings,
    name: str,
    run: Run,
    checkpoint: Path | None = None,
    refinement: Refinement = Refinement(),  # noqa: B008 (frozen)
) -> Model:
    """Stage two. Examples that have an outline keep it; the others get a pseudo-label."""
    outlined = Split(
        *(
            with_pseudo_labels(part, locator, refinement, settings.suppress_noise, run.progress)
            for part in split
        )
    )
    if not any(example.has_lesion for example in outlined.training):
        raise InputError(
            'The locator found no pocket in any B-scan labelled "yes"; train it for more steps '
            "or label more B-scans."
        )
    return train(outlined, settings, name, run, checkpoint)
