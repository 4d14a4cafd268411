"""The commands that write a mask for each of many cubes."""

from collections.abc import Callable
from pathlib import Path
from typing import Annotated, Literal

import numpy as np
import typer

from napari_oct_lesion.cli.console import complain, progress_bar
from napari_oct_lesion.cube import Cube, Eye, Lesion, Mask, Spacing, checked_spacing
from napari_oct_lesion.errors import InputError
from napari_oct_lesion.export import Provenance, export_mask, read_table
from napari_oct_lesion.io.label_table import labels_for, read_labels
from napari_oct_lesion.io.read import find_cubes, read_cube
from napari_oct_lesion.jobs import Progress, tracked
from napari_oct_lesion.measure.volume import volume_nl, why_no_volume
from napari_oct_lesion.pseudolabels.defaults import DEFAULT_ITERATIONS, DEFAULT_THRESHOLD

Paths = Annotated[list[Path], typer.Argument(help="Cubes, or folders of cubes.")]
Out = Annotated[Path, typer.Option(help="The folder for the masks and measurements.csv.")]
SpacingText = Annotated[
    str | None,
    typer.Option(
        metavar="B,D,A", help="µm between B-scans, in depth, and between A-scans, with commas."
    ),
]
EyeOption = Annotated[Literal["OD", "OS"] | None, typer.Option(case_sensitive=False)]
Device = Annotated[Literal["auto", "cpu", "cuda", "mps"], typer.Option()]
Threshold = Annotated[
    float, typer.Option(min=0, max=1, help="The seed is the heat above this share of its maximum.")
]
Iterations = Annotated[int, typer.Option(min=0, help="Iterations of the level set.")]


def segment(
    paths: Paths,
    out: Out,
    model: Annotated[
        Path | None, typer.Option(help="A segmenter; by default the bundled one.")
    ] = None,
    spacing: SpacingText = None,
    eye: EyeOption = None,
    device: Device = "auto",
) -> None:
    """Outline subretinal fluid with a segmenter, and measure it."""
    entered = checked_spacing(spacing.split(",")) if spacing else None
    from napari_oct_lesion.inference import predict
    from napari_oct_lesion.inference.model import load_model

    segmenter = load_model(model, "segmenter", device)

    def make_mask(cube: Cube, progress: Progress) -> Mask:
        return predict.segment(cube, segmenter, progress)

    _write_masks(paths, out, entered, eye, make_mask, segmenter.description.name)


def pseudo_label(
    paths: Paths,
    out: Out,
    model: Annotated[
        Path | None, typer.Option(help="A locator; by default the bundled one.")
    ] = None,
    labels: Annotated[
        Path | None, typer.Option(help="Yes/no labels, which override the locator's verdict.")
    ] = None,
    threshold: Threshold = DEFAULT_THRESHOLD,
    iterations: Iterations = DEFAULT_ITERATIONS,
    published: Annotated[
        bool, typer.Option("--published", help="The paper's whole-image level set.")
    ] = False,
    spacing: SpacingText = None,
    eye: EyeOption = None,
    device: Device = "auto",
) -> None:
    """Outline subretinal fluid with the locator's heatmap and the level set."""
    entered = checked_spacing(spacing.split(",")) if spacing else None
    given = read_labels(labels) if labels else []
    from napari_oct_lesion.inference.model import load_model
    from napari_oct_lesion.inference.predict import locate
    from napari_oct_lesion.pseudolabels import from_heatmap

    locator = load_model(model, "locator", device)
    refinement = from_heatmap.Refinement.of(threshold, iterations, published)

    def make_mask(cube: Cube, progress: Progress) -> Mask:
        verdicts = labels_for(cube, given)
        locations = locate(cube, locator, progress)
        mask = np.zeros(cube.data.shape, np.uint8)
        for index in tracked(range(len(mask)), "Refining", progress):
            fluid = from_heatmap.pseudo_label(
                cube.data[index], locations[index], refinement, cube.pixel_um, verdicts.get(index)
            )
            mask[index][fluid] = Lesion.SRF
        return mask

    form = "published level set" if published else "level set"
    made_by = (
        f"{locator.description.name}, threshold {threshold:g}, {form} of {iterations} iterations"
    )
    _write_masks(paths, out, entered, eye, make_mask, made_by)


def _write_masks(
    paths: list[Path],
    out: Path,
    spacing: Spacing | None,
    eye: Eye | None,
    make_mask: Callable[[Cube, Progress], Mask],
    made_by: str,
) -> None:
    """A bad input is named and the others are done; the exit code then is 1."""
    read_table(out)
    sources: dict[Path, Path] = {}
    failed = False
    for path in paths:
        try:
            sources |= {source.resolve(): source for source in find_cubes(path)}
        except InputError as error:
            complain(error)
            failed = True
    with progress_bar() as progress:
        for source in tracked(list(sources.values()), "Cubes", progress):
            try:
                cube = read_cube(source, progress)
                if eye and cube.eye not in (None, eye):
                    raise InputError(f"{source} says that it is {cube.eye}, but --eye says {eye}.")
                cube = cube.with_entered(spacing, eye)
                mask = make_mask(cube, progress)
                written = export_mask(out, cube, mask, Provenance(made_by))
            except InputError as error:
                complain(error)
                failed = True
            else:
                volume = volume_nl(cube, mask)
                result = (
                    f"mask only, since {why_no_volume(cube)}"
                    if volume is None
                    else f"{volume:.2f} nL of SRF"
                )
                print(f"{written}: {result}")
    if failed:
        raise typer.Exit(1)
