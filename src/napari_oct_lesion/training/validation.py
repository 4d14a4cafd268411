"""Scoring a model on examples that it was not trained on."""

from collections.abc import Sequence

import numpy as np

from napari_oct_lesion.evaluation.overlap import Overlap
from napari_oct_lesion.inference.model import Model
from napari_oct_lesion.inference.predict import lesion_probability, locate_in_frame
from napari_oct_lesion.jobs import Progress, no_progress, tracked
from napari_oct_lesion.training.examples import Example


def validate(
    model: Model, examples: Sequence[Example], progress: Progress = no_progress
) -> dict[str, float]:
    """A segmenter's pooled `dice`; a locator's `balanced_accuracy` and `decision_threshold`.

    Empty if the examples cannot give the figure.
    """
    if model.description.role == "locator":
        return _validate_locator(model, examples, progress)
    total = sum(overlaps(model, examples, progress), Overlap())
    return {"dice": total.dice} if total.true else {}


def overlaps(segmenter: Model, examples: Sequence[Example], progress: Progress) -> list[Overlap]:
    """The segmenter's outline against each example's, outside its doubtful pixels."""
    results = []
    for example in tracked(examples, "Validating", progress):
        probability = lesion_probability(segmenter, example.frame)
        found = probability > segmenter.description.decision_threshold
        trusted = True if example.doubtful is None else ~example.doubtful
        results.append(Overlap.of(found & trusted, (example.fluid > 0.5) & trusted))
    return results


def _validate_locator(
    model: Model, examples: Sequence[Example], progress: Progress
) -> dict[str, float]:
    wet = np.array([example.has_lesion for example in examples], bool)
    if wet.all() or not wet.any():
        return {}
    probabilities = np.array(
        [
            locate_in_frame(model, example.frame).probability
            for example in tracked(examples, "Validating", progress)
        ]
    )

    def accuracy(threshold: float) -> float:
        said_wet = probabilities >= threshold
        return float(said_wet[wet].mean() + (~said_wet[~wet]).mean()) / 2

    # Of equally good thresholds, the one nearest to 0.5.
    best = max(sorted(np.arange(1, 20) / 20, key=lambda value: abs(value - 0.5)), key=accuracy)
    return {"balanced_accuracy": accuracy(best), "decision_threshold": float(best)}
