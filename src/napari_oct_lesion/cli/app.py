"""The commands, and the one place where their errors become a sentence and an exit code."""

import json
import sys
from pathlib import Path
from typing import Annotated

import typer

from napari_oct_lesion.cli import masks, train
from napari_oct_lesion.cli.console import complain
from napari_oct_lesion.errors import InputError
from napari_oct_lesion.io.read import read_cube

app = typer.Typer(add_completion=False, pretty_exceptions_enable=False)


@app.callback(invoke_without_command=True)
def default(context: typer.Context) -> None:
    """Find, correct and measure subretinal fluid in OCT cubes. With no command: view."""
    if context.invoked_subcommand is None:
        view()


@app.command()
def view(
    path: Annotated[
        Path | None, typer.Argument(help="A cube, a folder of cubes or a study.")
    ] = None,
) -> None:
    """Open napari with the panel; without a path, on the simulated sample cube."""
    if path is not None and not path.exists():
        raise InputError(f"{path} does not exist.")
    try:
        import qtpy  # noqa: F401
    except ImportError as error:
        raise InputError('The window needs Qt: run pip install ".[qt]" in the project.') from error
    from napari_oct_lesion.ui.launch import launch

    launch(path)


@app.command()
def info(
    path: Annotated[Path, typer.Argument(help="A cube or a model file.")],
    as_json: Annotated[bool, typer.Option("--json", help="Print JSON.")] = False,
) -> None:
    """Show a cube's shape, spacing and eye, or a model's description."""
    if path.suffix == ".safetensors":
        from napari_oct_lesion.inference.description import read_description

        facts = read_description(path).model_dump()
    else:
        cube = read_cube(path)
        facts = {
            "name": cube.name,
            "shape": cube.data.shape,
            "dtype": str(cube.data.dtype),
            "spacing_um": cube.spacing and tuple(cube.spacing),
            "spacing_origin": cube.spacing_origin,
            "eye": cube.eye,
            "eye_origin": cube.eye_origin,
        } | ({"incomplete": cube.incomplete} if cube.incomplete else {})
    if as_json:
        print(json.dumps(facts))
    else:
        for name, value in facts.items():
            print(f"{name}: {'unknown' if value is None else value}")


app.command()(masks.segment)
app.command()(masks.pseudo_label)
app.command()(train.train)


def main() -> None:
    try:
        app()
    except InputError as error:
        complain(error)
        sys.exit(1)
