"""What "Learn from my corrections" gains on an eye, from three corrected B-scans of it.

    python benchmarks/fine_tuning.py [SEGMENTER]

For each eye of cirrus-srf, three evenly spaced B-scans with the ophthalmologist's masks stand for
the corrections, and its other B-scans are scored. The tuned models are thrown away.
"""

import sys
import time

import numpy as np
from real_scans import Scan, cirrus_srf, score

from napari_oct_lesion import Cube, segment
from napari_oct_lesion.evaluation.overlap import Overlap
from napari_oct_lesion.inference.model import Model, load_model
from napari_oct_lesion.review.lessons import FINE_TUNING
from napari_oct_lesion.training.examples import Example, Split
from napari_oct_lesion.training.loop import train


def figures(model: Model, scans: list[Scan]) -> tuple[float, float]:
    """Pooled Dice on the scans, and the share of all dry scans that are flagged."""

    def found(scan: Scan) -> np.ndarray:
        return segment(Cube(scan.image[None]), model)[0] > 0

    dice = sum((Overlap.of(found(scan), scan.fluid) for scan in scans), Overlap()).dice
    return dice, score([scan for scan in cirrus_srf() if not scan.eye] + scans, found).dry_flagged


if __name__ == "__main__":
    before = load_model(sys.argv[1] if sys.argv[1:] else None, "segmenter")
    print("| Eye | Other B-scans | Dice before | After | 1 - Dice left | Dry flagged | Seconds |")
    print("|---" * 7 + "|")
    for eye in sorted({scan.eye for scan in cirrus_srf()} - {""}):
        scans = [scan for scan in cirrus_srf() if scan.eye == eye]
        chosen = [len(scans) * share // 6 for share in (1, 3, 5)]
        corrected = [Example.of(scans[i].image, "", True).outlined(scans[i].fluid) for i in chosen]
        others = [scan for index, scan in enumerate(scans) if index not in chosen]
        start = time.perf_counter()
        after = train(Split(corrected, []), FINE_TUNING, "tuned", start_from=before)
        taken = time.perf_counter() - start
        (old, old_dry), (new, new_dry) = figures(before, others), figures(after, others)
        cells = (
            f"{old:.3f} | {new:.3f} | {(1 - new) / (1 - old):.0%} | {old_dry:.0%} to {new_dry:.0%}"
        )
        print(f"| {eye} | {len(others)} | {cells} | {taken:.0f} |", flush=True)
