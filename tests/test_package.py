import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import tifffile

import napari_oct_lesion
from napari_oct_lesion import Cube, InputError, read_cube, simulate_cube, volume_nl

ROOT = Path(__file__).parents[1]


@pytest.mark.parametrize(
    ("module", "unwanted"),
    [("cli.app", "torch qtpy napari"), ("ui.panel", "torch"), ("ui.hooks", "torch")],
)
def test_heavy_libraries_are_not_imported_early(module, unwanted):
    code = f"import sys, napari_oct_lesion.{module}; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert not set(loaded) & set(unwanted.split())


def test_every_public_name_exists():
    assert all(callable(getattr(napari_oct_lesion, name)) for name in napari_oct_lesion.__all__)


def test_the_sample_files_are_the_generators():
    cube, mask = simulate_cube()
    stored = read_cube(ROOT / "sample_data" / "simulated-cube.tif")
    assert stored.spacing == pytest.approx(cube.spacing)
    assert np.abs(stored.data.astype(int) - cube.data).max() <= 1
    truth = tifffile.imread(ROOT / "sample_data" / "simulated-cube_true_mask.tif")
    assert np.array_equal(truth, mask)


def test_the_simulation_is_seeded_and_lopsided(phantom, dice):
    cube, mask = phantom
    assert np.array_equal(simulate_cube(cube.data.shape)[0].data, cube.data)
    assert not np.array_equal(simulate_cube(cube.data.shape, seed=1)[0].data, cube.data)
    assert all(dice(np.flip(mask, axis), mask) < 0.7 for axis in range(3))
    assert cube.data[mask > 0].mean() < 0.6 * cube.data[np.roll(mask, -40, axis=1) > 0].mean()


def test_the_simulated_volume_does_not_depend_on_the_size():
    coarse, fine = simulate_cube((24, 200, 100)), simulate_cube((31, 1024, 512))
    assert volume_nl(*coarse) == pytest.approx(volume_nl(*fine), rel=0.02)


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ({"data": np.zeros((32, 32))}, "not .B-scan, depth, A-scan"),
        ({"data": np.zeros((2, 4, 32))}, "each side"),
        ({"data": np.full((1, 32, 32), np.nan)}, "not numbers"),
        ({"data": np.zeros((1, 32, 32), bool)}, "not grey levels"),
        ({"eye": "left"}, "OD or OS"),
        ({"spacing": (0.047, 0.002, 0.012)}, "in µm"),
        ({"spacing": (47, float("nan"), 12)}, "in µm"),
    ],
)
def test_a_cube_refuses(arguments, cause):
    with pytest.raises(InputError, match=cause):
        Cube(**{"data": np.zeros((1, 32, 32))} | arguments)
