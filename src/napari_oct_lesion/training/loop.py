"""The one training loop, for locators and segmenters."""

import copy
import math
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from napari_oct_lesion.errors import InputError
from napari_oct_lesion.inference.description import Description
from napari_oct_lesion.inference.model import Model, on_device
from napari_oct_lesion.jobs import Cancelled, Progress, Reading, no_progress
from napari_oct_lesion.networks.build import build_network, choose_device
from napari_oct_lesion.training.batches import Batch, Batches
from napari_oct_lesion.training.checkpoint import fingerprint, resume, save_checkpoint
from napari_oct_lesion.training.examples import Example, Split
from napari_oct_lesion.training.losses import LOSSES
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
    network = (
        copy.deepcopy(start_from.network)
        if start_from
        else build_network(settings.architecture, settings.backbone, 1, settings.pretrained)
    )
    training, held_out = split
    model = Model(on_device(network, device), _describe(name, settings, training, held_out))
    optimiser = torch.optim.AdamW(network.parameters(), weight_decay=0.02, fused=True)
    identity = fingerprint(training, settings, network)
    done = resume(checkpoint, identity, network, optimiser) if checkpoint else 0
    batches = Batches(training, settings)

    def report(*_: object) -> None:
        run.progress(f"Training the {settings.role}", done, settings.steps)

    def keep() -> None:
        if checkpoint:
            save_checkpoint(checkpoint, identity, done, network, optimiser)

    figures: dict[str, float] | None = None
    try:
        while done < settings.steps:
            report()
            # A few corrected scans must not replace the statistics learned from many.
            network.train(start_from is None)
            loss = _learn(network, optimiser, batches.at(done, device), settings, done)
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
    network: nn.Module,
    optimiser: torch.optim.Optimizer,
    batch: Batch,
    settings: TrainingSettings,
    step: int,
) -> float:
    """One step of the optimiser, at a rate that warms up and then falls along a cosine."""
    elapsed = (step + 1) / (settings.steps + 1)
    rate = settings.learning_rate * min(elapsed / 0.03, (1 + math.cos(math.pi * elapsed)) / 2)
    optimiser.param_groups[0]["lr"] = rate
    torch.manual_seed(settings.seed * 1_000_003 + step)  # Dropout repeats after a resume.
    loss = _loss(network, batch, settings)
    if not loss.isfinite():
        raise InputError(f"Training became unstable at step {step + 1}; try a lower learning rate.")
    optimiser.zero_grad()
    loss.backward()  # type: ignore[no-untyped-call]
    nn.utils.clip_grad_norm_(network.parameters(), 2.0)
    optimiser.step()
    return loss.item()


def _loss(network: nn.Module, batch: Batch, settings: TrainingSettings) -> Tensor:
    device = batch.frames.device
    with torch.autocast(device.type, torch.bfloat16, enabled=_has_bfloat16(device)):
        output = network(batch.frames)
    pixel_loss = LOSSES[settings.loss]
    if settings.role == "segmenter":
        return pixel_loss(output.float(), batch.fluid, batch.trust)
    logit, activation = output
    loss = F.binary_cross_entropy_with_logits(logit, batch.has_lesion[:, 0])
    if not settings.guide_heatmap:
        return loss
    activation = F.interpolate(activation, batch.fluid.shape[2:], mode="bilinear")
    return 0.5 * loss + pixel_loss(activation, batch.fluid, batch.trust)


def _has_bfloat16(device: torch.device) -> bool:
    """Where it is in hardware it halves the time of a step; emulated, it is far slower."""
    if device.type == "cuda":
        return bool(torch.cuda.is_bf16_supported(including_emulation=False))
    return device.type == "cpu" and bool(torch.cpu.get_capabilities().get("avx512_bf16"))


def _describe(
    name: str, settings: TrainingSettings, training: list[Example], held_out: list[Example]
) -> Description:
    def count(examples: list[Example]) -> str:
        wet = sum(example.has_lesion for example in examples)
        patients = len({example.patient for example in examples})
        return (
            f"{len(examples)} B-scans ({wet} with fluid) of {patients} patients"
            if examples
            else "none"
        )

    return Description(
        name=name,
        architecture=settings.architecture,
        backbone=settings.backbone,
        data=f"Trained on {count(training)}; validated on {count(held_out)}.",
        training=settings.model_dump(),
    )
