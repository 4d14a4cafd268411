"""The one training loop, for locators and segmenters."""

import copy
import math
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import torch
from torch import nn

from napari_oct_lesion.errors import InputError
from napari_oct_lesion.inference.description import Description
from napari_oct_lesion.inference.model import Model, on_device
from napari_oct_lesion.jobs import Cancelled, Progress, Reading, no_progress
from napari_oct_lesion.networks.build import build_network, choose_device
from napari_oct_lesion.networks.compact import CompactSegmenter
from napari_oct_lesion.training.batches import Batch, Batches
from napari_oct_lesion.training.checkpoint import fingerprint, resume, save_checkpoint
from napari_oct_lesion.training.examples import Example, Split
from napari_oct_lesion.training.objective import objective
from napari_oct_lesion.training.optimiser import make_optimisers
from napari_oct_lesion.training.settings import TrainingSettings
from napari_oct_lesion.training.validation import validate

VALIDATIONS = 10
"""How often in a run the model is validated and a checkpoint is written."""


@dataclass(frozen=True)
class Run:
    """Where and under whose eyes a network is trained. None of it changes what is learned."""

    device: str = "auto"
    progress: Progress = no_progress
    on_reading: Callable[[Reading], None] = lambda reading: None


def train(
    split: Split,
    settings: TrainingSettings,
    name: str,
    run: Run | None = None,
    checkpoint: Path | None = None,
    start_from: Model | None = None,
) -> Model:
    """Train a new network, or a copy of `start_from`.

    A cancelled or killed run leaves `checkpoint`, and the same call continues from it. The
    caller deletes the checkpoint once the model is safe.
    """
    run = run or Run()
    device = choose_device(run.device)
    torch.manual_seed(settings.seed)
    training, held_out = split
    description = _describe(name, settings, training, held_out)
    if start_from:
        network = copy.deepcopy(start_from.network).requires_grad_()
        if settings.fine_tune and isinstance(network, CompactSegmenter):
            network.pyramid.freeze_coarse_levels()
        description = description.model_copy(update={"classes": start_from.description.classes})
    else:
        network = build_network(
            settings.architecture, settings.backbone, len(settings.classes), settings.pretrained
        )
    model = Model(on_device(network, device), description)
    optimisers = make_optimisers(network, muon=settings.optimiser == "muon")
    identity = fingerprint(training, settings, network)
    done = resume(checkpoint, identity, network, optimisers) if checkpoint else 0
    batches = Batches(training, settings)

    def report(*_: object) -> None:
        run.progress(f"Training the {settings.role}", done, settings.steps)

    def keep() -> None:
        if checkpoint:
            save_checkpoint(checkpoint, identity, done, network, optimisers)

    figures: dict[str, float] | None = None
    try:
        while done < settings.steps:
            report()
            network.train(not settings.fine_tune)
            loss = _learn(model, optimisers, batches.at(done, device), settings, done)
            done += 1
            score = None
            if done % math.ceil(settings.steps / VALIDATIONS) == 0 or done == settings.steps:
                keep()
                network.eval()
                figures = validate(model, held_out, report)
                score = next(iter(figures.values()), None)
            run.on_reading(Reading(done, settings.steps, loss, score))
        report()
    except Cancelled:
        keep()
        raise
    network.eval()
    if figures is None:  # The checkpoint was a finished run's.
        figures = validate(model, held_out)
    threshold = figures.pop("decision_threshold", model.description.decision_threshold)
    update = {"validation": figures, "decision_threshold": threshold}
    return Model(network, model.description.model_copy(update=update))


def _learn(
    model: Model,
    optimisers: list[torch.optim.Optimizer],
    batch: Batch,
    settings: TrainingSettings,
    step: int,
) -> float:
    """One step of the optimiser, at a rate that warms up and then falls along a cosine."""
    elapsed = (step + 1) / (settings.steps + 1)
    rate = settings.learning_rate * min(elapsed / 0.03, (1 + math.cos(math.pi * elapsed)) / 2)
    torch.manual_seed(settings.seed * 1_000_003 + step)  # Dropout repeats after a resume.
    loss = objective(model.network, model.description.classes, batch, settings)
    if not loss.isfinite():
        raise InputError(f"Training became unstable at step {step + 1}; try a lower learning rate.")
    model.network.zero_grad()
    loss.backward()  # type: ignore[no-untyped-call]
    nn.utils.clip_grad_norm_(model.network.parameters(), 2.0)
    for optimiser in optimisers:
        optimiser.param_groups[0]["lr"] = rate
        optimiser.step()
    return loss.item()


def _describe(
    name: str, settings: TrainingSettings, training: list[Example], held_out: list[Example]
) -> Description:
    def count(examples: list[Example]) -> str:
        wet = sum(bool(example.lesions) for example in examples)
        patients = len({example.patient for example in examples})
        return (
            f"{len(examples)} B-scans ({wet} with a lesion) of {patients} patients"
            if examples
            else "none"
        )

    return Description(
        name=name,
        architecture=settings.architecture,
        backbone=settings.backbone,
        classes=settings.classes,
        data=f"Trained on {count(training)}; validated on {count(held_out)}.",
        training=settings.model_dump(mode="json"),
    )
