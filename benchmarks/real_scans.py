"""The evaluation-only scans, and the figures that are taken on them."""

import sys
from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path

import numpy as np
from PIL import Image
from scipy import ndimage

sys.path.append(str(Path(__file__).parents[1] / "recipes"))

from training_data import data_folder, grey, rows_of

from napari_oct_lesion import Cube, Lesion, Spacing, read_cube, volume_nl
from napari_oct_lesion.measure.overlap import Overlap

FLAGGED_PIXELS = 100
BONN_SPACING = Spacing(30.2, 3.872, 11.18)


@dataclass(frozen=True)
class Scan:
    name: str
    eye: str
    image: np.ndarray
    fluid: np.ndarray


@cache
def cirrus_srf() -> list[Scan]:
    folder = data_folder() / "cirrus-srf"
    return [
        Scan(
            row["file"],
            row["eye"],
            grey(folder / "images" / row["file"]),
            np.array(Image.open((folder / "masks" / row["file"]).with_suffix(".png")))
            == Lesion.SRF,
        )
        for row in rows_of(folder / "labels.csv")
    ]


@cache
def cirrus_srf_as_cube_scans() -> list[Scan]:
    """At 1024 x 512, with the speckle that a single, unaveraged B-scan might have."""
    random = np.random.default_rng(0)

    def degrade(scan: Scan) -> Scan:
        image = np.array(Image.fromarray(scan.image).resize((512, 1024), Image.Resampling.BILINEAR))
        fluid = np.array(Image.fromarray(scan.fluid).resize((512, 1024), Image.Resampling.NEAREST))
        # Grains two pixels deep; they vary the signal by 35 %, over a noise floor of 12 levels.
        speckle = random.gamma(8, 1 / 8, (512, 512)).repeat(2, axis=0)
        image = image * speckle + random.normal(0, 12, image.shape)
        return replace(scan, image=np.clip(image, 0, 255).astype(np.uint8), fluid=fluid)

    return [degrade(scan) for scan in cirrus_srf()]


@cache
def bonn_cube() -> Cube:
    return read_cube(data_folder() / "bonn-cube" / "bscans").with_entered(BONN_SPACING)


def deepest_point(region: np.ndarray) -> tuple[int, int]:
    distance = ndimage.distance_transform_edt(np.pad(region, 1))[1:-1, 1:-1]
    return np.unravel_index(distance.argmax(), region.shape)


def small_seeds(fluid: np.ndarray, each_pocket: bool) -> np.ndarray:
    """5 x 5 pixels at the deepest point of the lesion, or of each of its pockets."""
    pockets, count = ndimage.label(fluid) if each_pocket else (fluid, int(fluid.any()))
    seed = np.zeros_like(fluid)
    for number in range(1, count + 1):
        y, x = deepest_point(pockets == number)
        seed[max(y - 2, 0) : y + 3, max(x - 2, 0) : x + 3] = True
    return seed & fluid


@dataclass(frozen=True)
class Score:
    """`pooled` counts what is found on the dry scans too."""

    pooled: Overlap
    eyes: dict[str, float]
    dry_flagged: float

    @property
    def mean_over_eyes(self) -> float:
        return float(np.mean(list(self.eyes.values())))


def score(scans: list[Scan], method: Callable[[Scan], np.ndarray]) -> Score:
    eyes, flagged = defaultdict(Overlap), []
    for scan in scans:
        overlap = Overlap.of(method(scan), scan.fluid)
        eyes[scan.eye] += overlap
        if not scan.fluid.any():
            flagged.append(overlap.found > FLAGGED_PIXELS)
    wet = {eye: overlap.dice for eye, overlap in sorted(eyes.items()) if overlap.true}
    return Score(sum(eyes.values(), Overlap()), wet, float(np.mean(flagged)))


def bonn_nl(method: Callable[[Scan], np.ndarray]) -> float:
    """The fluid that a method finds in a dry cube."""
    cube = bonn_cube()
    found = np.stack(
        [method(Scan("", "", bscan, np.zeros(bscan.shape, bool))) for bscan in cube.data]
    )
    return volume_nl(cube, found * np.uint8(Lesion.SRF))
