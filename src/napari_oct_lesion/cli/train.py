"""The command that trains from yes/no labels."""

import sys
from pathlib import Path
from typing import Annotated, Literal

import typer

from napari_oct_lesion.cli.console import cancelled_by_interrupt, progress_bar
from napari_oct_lesion.cli.masks import Device, Iterations, Threshold
from napari_oct_lesion.errors import InputError
from napari_oct_lesion.io.label_table import read_labels, require_both_classes
from napari_oct_lesion.jobs import Cancelled
from napari_oct_lesion.networks.names import Backbone, LocatorName, Role, SegmenterName
from napari_oct_lesion.pseudolabels.defaults import DEFAULT_ITERATIONS, DEFAULT_THRESHOLD
from napari_oct_lesion.training.settings import LossName, TrainingSettings


def train(
    stage: Annotated[Literal["locator", "segmenter", "both"], typer.Argument()],
    labels: Annotated[Path, typer.Argument(help="A CSV table, or folders named yes and no.")],
    out: Annotated[
        Path, typer.Option(help="Folder for locator.safetensors and segmenter.safetensors.")
    ],
    name: Annotated[
        str | None, typer.Option(help="The models' name; by default the folder's.")
    ] = None,
    published: Annotated[
        bool, typer.Option("--published", help="Start from the paper's settings, not ours.")
    ] = False,
    locator_network: LocatorName | None = None,
    locator_backbone: Backbone | None = None,
    network: Annotated[SegmenterName | None, typer.Option(help="The segmenter.")] = None,
    backbone: Annotated[Backbone | None, typer.Option(help="DeepLabv3's backbone.")] = None,
    loss: Annotated[LossName | None, typer.Option(help="The segmenter's loss.")] = None,
    pretrained: Annotated[
        bool, typer.Option("--pretrained", help="Download ImageNet weights for ResNet backbones.")
    ] = False,
    locator: Annotated[
        Path | None,
        typer.Option(
            help="For stage segmenter: makes the pseudo-labels; by default the bundled one."
        ),
    ] = None,
    threshold: Threshold = DEFAULT_THRESHOLD,
    iterations: Iterations = DEFAULT_ITERATIONS,
    steps: Annotated[
        int | None, typer.Option(min=1, help="For each stage; by default 4000.")
    ] = None,
    batch_size: Annotated[int | None, typer.Option(min=2)] = None,
    learning_rate: Annotated[float | None, typer.Option(min=1e-9)] = None,
    seed: Annotated[int, typer.Option(min=0)] = 0,
    device: Device = "auto",
) -> None:
    """Train from yes/no labels. After Ctrl+C or a crash, the same command resumes."""
    roles: tuple[Role, ...] = ("locator", "segmenter") if stage == "both" else (stage,)
    paths = {role: out / f"{role}.safetensors" for role in roles}
    checkpoints = {role: path.with_suffix(".checkpoint") for role, path in paths.items()}
    for path in filter(Path.exists, paths.values()):
        raise InputError(f"{path} exists already; move it or choose another --out.")
    if locator and stage != "segmenter":
        raise InputError(f"--locator is for the stage segmenter; the stage {stage} trains its own.")
    shared = {
        "steps": steps,
        "batch_size": batch_size,
        "learning_rate": learning_rate,
        "seed": seed,
    }
    first = TrainingSettings.default("locator", published)
    first = first.with_network(locator_network, locator_backbone, pretrained).but(**shared)
    second = TrainingSettings.default("segmenter", published)
    second = second.with_network(network, backbone, pretrained).but(loss=loss, **shared)
    given = read_labels(labels)
    require_both_classes((label.has_lesion for label in given), labels)

    from napari_oct_lesion.inference.model import load_model
    from napari_oct_lesion.pseudolabels.from_heatmap import Refinement
    from napari_oct_lesion.training import loop, stages
    from napari_oct_lesion.training.examples import split_by_patient

    name = name or out.resolve().name
    models = {"locator": load_model(locator, "locator", device)} if stage == "segmenter" else {}
    try:
        with progress_bar() as bars, cancelled_by_interrupt(bars) as progress:
            run = loop.Run(device, progress)
            examples = stages.labelled_examples(given, progress)
            split = split_by_patient(examples, first.validation_share, seed)
            if "locator" in roles:
                models["locator"] = loop.train(split, first, name, run, checkpoints["locator"])
            if "segmenter" in roles:
                refinement = Refinement.of(threshold, iterations, published)
                models["segmenter"] = stages.train_segmenter(
                    split,
                    models["locator"],
                    second,
                    name,
                    run,
                    checkpoints["segmenter"],
                    refinement,
                )
    except Cancelled:
        print("Stopped. The same command resumes.", file=sys.stderr)
        raise typer.Exit(130) from None
    for role in roles:
        models[role].save(paths[role])
        description = models[role].description
        scores = "".join(f" {key}: {value:.3f}" for key, value in description.validation.items())
        scores = scores.replace("dice", "Dice against pseudo-labels")
        print(f"{paths[role]}: {description.data}{scores}")
    for checkpoint in checkpoints.values():
        checkpoint.unlink()
