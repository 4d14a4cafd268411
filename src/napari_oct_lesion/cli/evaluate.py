"""The command that judges predictions against graders' masks."""

from pathlib import Path
from typing import Annotated

import typer

from napari_oct_lesion.cli import options
from napari_oct_lesion.cli.console import progress_bar
from napari_oct_lesion.errors import InputError
from napari_oct_lesion.files import new_folder


def evaluate(
    scans: Annotated[Path, typer.Argument(help="The folder of scans.")],
    masks: Annotated[
        list[Path],
        typer.Option(help="A grader's masks, named like the scans. Give it twice for two graders."),
    ],
    out: options.NewFolder,
    model: options.Segmenter = None,
    locator: Annotated[
        Path | None, typer.Option(help="For seed precision; by default the bundled one.")
    ] = None,
    predictions: Annotated[
        Path | None, typer.Option(help="A folder of masks to judge, in place of a model.")
    ] = None,
    folds: Annotated[
        int | None, typer.Option(min=2, help="Cross-validate: train and test in this many folds.")
    ] = None,
    leave_one_out: Annotated[
        bool, typer.Option("--leave-one-out", help="Cross-validate with a fold for each patient.")
    ] = False,
    network: options.Network = None,
    backbone: options.BackboneOption = None,
    steps: options.Steps = None,
    values: options.ValuesText = None,
    cases: options.CaseTable = None,
    dates: options.Dates = None,
    spacing: options.SpacingText = None,
    device: options.Device = "auto",
) -> None:
    """Compare a model, or saved predictions, with the masks of one or two graders."""
    if len(masks) > 2:
        raise InputError("--masks can be given once or twice.")
    if sum(map(bool, (model or locator, predictions, folds, leave_one_out))) > 1:
        raise InputError("Give only one of --model, --predictions, --folds and --leave-one-out.")
    if (network or backbone or steps) and not (folds or leave_one_out):
        raise InputError("--network, --backbone and --steps are for --folds or --leave-one-out.")
    from napari_oct_lesion.training.settings import TrainingSettings

    entered = options.entered(spacing, cases=cases, dates=dates)
    settings = TrainingSettings().with_network(network, backbone, False).but(steps=steps)
    with new_folder(out) as folder, progress_bar() as progress:
        graded = options.with_masks(scans, masks, values, entered, progress, predictions)
        from napari_oct_lesion.evaluation import judging
        from napari_oct_lesion.evaluation.results import write_results
        from napari_oct_lesion.inference.runners import runner_for

        if predictions:
            scores = judging.judge_masks(graded, progress)
        elif folds or leave_one_out:
            from napari_oct_lesion.evaluation.cross_validation import cross_validate
            from napari_oct_lesion.training.loop import Run

            scores = cross_validate(graded, folds, settings, Run(device, progress))
        else:
            models = runner_for(model, "segmenter", device), runner_for(locator, "locator", device)
            scores = judging.judge_model(graded, *models, progress)
        words = write_results(folder, scores)
    print(f"{words}\nThe tables and plots are in {out}.")
