"""The level set against scikit-image's, and the segmenter against DeepLabv3, in one run.

python benchmarks/speed.py
"""

import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np
import torch
from real_scans import cirrus_srf_as_cube_scans, small_seeds
from skimage.segmentation import chan_vese

from napari_oct_lesion import Cube, locate, refine, segment, simulate_cube
from napari_oct_lesion.io.tiff import write_tiff
from napari_oct_lesion.networks.build import build_network


def seconds(work: Callable[[], object], repeats: int = 3) -> float:
    """The median, after a first call that compiles and fills caches."""
    work()
    times = []
    for _ in range(repeats):
        start = time.perf_counter()
        work()
        times.append(time.perf_counter() - start)
    return float(np.median(times))


def level_set() -> None:
    scans = [scan for scan in cirrus_srf_as_cube_scans() if scan.fluid.any()]
    pairs = [(scan.image, small_seeds(scan.fluid, each_pocket=True)) for scan in scans]
    ours = [seconds(lambda pair=pair: refine(*pair, iterations=300)) for pair in pairs]
    # Its time does not depend on the scan. In float32 it is at its fastest.
    image, start = pairs[0][0].astype(np.float32), np.where(pairs[0][1], 1, -1).astype(np.float32)
    theirs = seconds(lambda: chan_vese(image, tol=0, max_num_iter=300, init_level_set=start), 2)
    print(f"chan_vese, 300 iterations at 1024 x 512: {theirs:.2f} s")
    for name, time_taken in (("mean", np.mean(ours)), ("slowest", np.max(ours))):
        print(
            f"refine, {name} of {len(ours)}: {time_taken * 1e3:.1f} ms, {theirs / time_taken:.0f}x"
        )


@torch.inference_mode()
def cubes() -> None:
    deeplab, bscan = build_network("deeplabv3", "resnet101").eval(), torch.rand(1, 1, 1024, 512)
    theirs = 128 * seconds(lambda: deeplab(bscan), 5)
    print(
        f"DeepLabv3 ResNet-101, 128 x one B-scan, {torch.get_num_threads()} threads: {theirs:.0f} s"
    )
    real = Cube(np.stack([scan.image for scan in cirrus_srf_as_cube_scans()[:128]]))
    simulated = simulate_cube((128, 1024, 512))[0]
    for name, cube in (("real B-scans", real), ("simulated", simulated)):
        ours = seconds(lambda cube=cube: segment(cube))
        print(f"segment, 128 x 1024 x 512, {name}: {ours:.2f} s, {theirs / ours:.0f}x")
    print(f"locate, real B-scans: {seconds(lambda: locate(real)):.2f} s")
    for shape in ((19, 496, 768), (200, 1024, 200)):
        cube = simulate_cube(shape)[0]
        print(f"segment, {shape}: {seconds(lambda cube=cube: segment(cube)):.2f} s")
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "cube.tif")
        write_tiff(path, simulated.data, simulated.spacing)
        for name in ("segment", "pseudo-label"):
            command = [sys.executable, "-m", "napari_oct_lesion", name, path, "--out", folder]
            taken = seconds(lambda c=command: subprocess.run(c, check=True, capture_output=True))
            print(f"oct-lesion {name}, the whole process: {taken:.2f} s, {theirs / taken:.0f}x")


if __name__ == "__main__":
    level_set()
    cubes()
