"""Accuracy on real scans that no model was trained on, stage by stage.

    python benchmarks/accuracy.py [FOLDER]

FOLDER holds the models of recipes/from_yes_no.py; without it, only the bundled ones are scored.
"""

import sys
from collections.abc import Callable
from pathlib import Path
from unittest.mock import patch

import numpy as np
from real_scans import Scan, bonn_nl, cirrus_srf, cirrus_srf_as_cube_scans, score, small_seeds

from napari_oct_lesion import Cube, Lesion, analyse, locate, refine, segment
from napari_oct_lesion.inference.description import BUNDLED
from napari_oct_lesion.inference.model import load_model
from napari_oct_lesion.inference.runners import runner_for
from napari_oct_lesion.pseudolabels.defaults import DEFAULT_THRESHOLD
from napari_oct_lesion.pseudolabels.from_heatmap import Refinement, pseudo_label
from napari_oct_lesion.pseudolabels.level_set import PUBLISHED, LevelSet


def report(name: str, method: Callable[[Scan], np.ndarray], with_bonn: bool = True) -> None:
    clean, speckled = score(cirrus_srf(), method), score(cirrus_srf_as_cube_scans(), method)
    pooled = clean.pooled
    cells = [f"{v:.3f}" for v in (pooled.dice, clean.mean_over_eyes, pooled.ppv, pooled.tpvf)]
    cells += [f"{clean.dry_flagged:.0%}", f"{speckled.pooled.dice:.3f}"]
    cells += [f"{bonn_nl(method):.1f}" if with_bonn else ""]
    cells += [" ".join(f"{dice:.2f}" for dice in clean.eyes.values())]
    print(f"| {name} | {' | '.join(cells)} |", flush=True)


def fluid(scan: Scan, segmenter: object) -> np.ndarray:
    return segment(Cube(scan.image[None]), segmenter)[0] == Lesion.SRF


def stages(name: str, locator_path: Path, segmenter_path: Path, published: bool) -> None:
    locator, segmenter = (
        runner_for(locator_path, "locator"),
        runner_for(segmenter_path, "segmenter"),
    )

    def located(scan):
        return locate(Cube(scan.image[None]), locator)[0]

    def seed(scan):
        location = located(scan)
        return location.seed(DEFAULT_THRESHOLD, scan.image.shape) & location.has_lesion

    refinement = Refinement.of(published=published)
    right = np.mean([located(scan).has_lesion == scan.fluid.any() for scan in cirrus_srf()])
    report(f"{name}: seed (yes/no {right:.0%} right)", seed)

    def level_set(scan):
        surfaces = analyse(Cube(scan.image[None]), segmenter).surfaces[0]
        return pseudo_label(scan.image, located(scan), refinement, surfaces=surfaces)

    report(f"{name}: level set", level_set)
    report(
        f"{name}: segmenter",
        lambda scan: fluid(scan, segmenter),
    )


def from_true_seed(settings: LevelSet, each_pocket: bool) -> Callable[[Scan], np.ndarray]:
    return lambda scan: refine(scan.image, small_seeds(scan.fluid, each_pocket), settings=settings)


if __name__ == "__main__":
    print(
        "| | Pooled Dice | Mean over eyes | PPV | TPVF | Dry flagged | Speckled | Bonn nL | Eyes |"
    )
    print("|---" * 9 + "|")
    stages("Bundled", BUNDLED["locator"], BUNDLED["segmenter"], published=False)
    report("Bundled MPB-CNN", lambda scan: fluid(scan, "mpb-cnn"))
    eager = load_model(None, "segmenter", "cpu")
    with patch(
        "napari_oct_lesion.inference.window.tissue_rows", lambda frame: slice(0, len(frame))
    ):
        report("Bundled: segmenter in torch, uncropped", lambda scan: fluid(scan, eager), False)
    for form in ("ours", "published") if sys.argv[1:] else ():
        paths = [Path(sys.argv[1], f"{form}-{role}.safetensors") for role in BUNDLED]
        if all(map(Path.exists, paths)):
            stages(f"Yes/no only, {form}", *paths, published=form == "published")
    report("`refine`, one seed in the lesion", from_true_seed(LevelSet(), False), False)
    report("`refine`, a seed in each pocket", from_true_seed(LevelSet(), True), False)
    report("Published level set, a seed in each pocket", from_true_seed(PUBLISHED, True), False)
