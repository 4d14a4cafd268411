"""Scoring a model on examples that it was not trained on."""

from collections.abc import Sequence

import numpy as np

from napari_oct_lesion.cube import Lesion
from napari_oct_lesion.inference.model import Model
from napari_oct_lesion.inference.predict import analyse_frame, locate_in_frame
from napari_oct_lesion.jobs import Progress, no_progress, tracked
from napari_oct_lesion.measure.overlap import Overlap
from napari_oct_lesion.training.examples import Example
from napari_oct_lesion.training.labels import BITS


def validate(
    model: Model, examples: Sequence[Example], progress: Progress = no_progress
) -> dict[str, float]:
    """A segmenter's `dice`, pooled over its lesion types; a locator's `balanced_accuracy` and
    `decision_threshold`. Empty if the examples cannot give the figure.
    """
    if model.description.role == "locator":
        return _validate_locator(model, examples, progress)
    results = overlaps(model, examples, progress)
    total = sum((overlap for result in results for overlap in result.values()), Overlap())
    return {"dice": total.dice} if total.true else {}


def overlaps(
    segmenter: Model, examples: Sequence[Example], progress: Progress
) -> list[dict[Lesion, Overlap]]:
    """The segmenter's outline against each example's, where a lesion type is known to be or not."""
    results: list[dict[Lesion, Overlap]] = []
    for example in tracked(examples, "Validating", progress):
        mask, labels = analyse_frame(segmenter, example.frame).mask, example.labels
        results.append({})
        for lesion in segmenter.description.lesions:
            true = labels == BITS[lesion.name]
            known = true | (labels & BITS[lesion.name] == 0)
            results[-1][lesion] = Overlap.of((mask == lesion.value) & known, true)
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
