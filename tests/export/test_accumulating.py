import csv
from dataclasses import replace

import numpy as np
import pytest
import tifffile

from napari_oct_lesion import Analysis, Cube, InputError, Lesion, Spacing, read_cube
from napari_oct_lesion.export.accumulating import add_to_folder, pack
from napari_oct_lesion.export.result import Provenance, Result

AUTOMATIC, REVIEWED = Provenance("model"), Provenance("model", corrected=1)


@pytest.fixture
def cube(tmp_path):
    return Cube(np.ones((3, 20, 30), np.uint8), Spacing(50, 2, 10), "OS", "a", tmp_path / "a.tif")


@pytest.fixture
def mask():
    mask = np.zeros((3, 20, 30), np.uint8)
    mask[0, 2:12, 5:25] = 2
    return mask


def export_mask(folder, cube, mask, provenance):
    row = add_to_folder(folder, pack(Result(cube, Analysis(mask, (Lesion.SRF,)), provenance)))
    return folder / row["mask"].removeprefix("'")


def table(folder):
    with (folder / "measurements.csv").open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def test_mask_and_volume_round_trip(tmp_path, cube, mask):
    written = read_cube(export_mask(tmp_path, cube, mask, AUTOMATIC))
    assert np.array_equal(written.data, mask)
    assert written.spacing == pytest.approx(cube.spacing)
    [row] = table(tmp_path)
    assert (row["name"], row["eye"], row["srf_nl"], row["ped_nl"]) == ("a", "OS", "0.2000", "")


@pytest.mark.parametrize("change", [{"spacing": None}, {"incomplete": "a B-scan is missing"}])
def test_an_unknown_volume_is_empty(tmp_path, cube, mask, change):
    export_mask(tmp_path, replace(cube, eye=None, **change), mask, AUTOMATIC)
    [row] = table(tmp_path)
    assert (row["srf_nl"], row["eye"], row["srf_voxels"]) == ("", "", "200")
    assert row["why_no_volume"]


def test_a_single_bscan_keeps_its_axis_and_has_no_volume(tmp_path, cube, mask):
    path = export_mask(tmp_path, replace(cube, data=cube.data[:1]), mask[:1], AUTOMATIC)
    assert tifffile.imread(path).shape == (1, 20, 30)
    assert table(tmp_path)[0]["srf_nl"] == ""


def test_only_the_same_source_is_replaced(tmp_path, cube, mask):
    other = replace(cube, name="A", source=tmp_path / "other" / "A.tif")
    names = [export_mask(tmp_path, one, mask, AUTOMATIC).name for one in (cube, other, cube, other)]
    assert names == ["a_mask.tif", "A-2_mask.tif"] * 2
    assert len(table(tmp_path)) == 2


def test_a_reviewed_mask_is_not_replaced_by_an_automatic_one(tmp_path, cube, mask):
    reviewed = export_mask(tmp_path, cube, mask, REVIEWED)
    assert export_mask(tmp_path, cube, 0 * mask, AUTOMATIC) != reviewed
    assert tifffile.imread(reviewed).any()


def test_a_mask_edited_elsewhere_is_not_replaced(tmp_path, cube, mask):
    first = export_mask(tmp_path, cube, mask, AUTOMATIC)
    first.write_bytes(b"edited")
    assert export_mask(tmp_path, cube, mask, AUTOMATIC) != first
    assert first.read_bytes() == b"edited"


def test_a_foreign_table_is_kept_and_nothing_is_written(tmp_path, cube, mask):
    (tmp_path / "measurements.csv").write_text("mine;own\n1;2\n")
    with pytest.raises(InputError, match="another program"):
        export_mask(tmp_path, cube, mask, AUTOMATIC)
    assert [path.name for path in tmp_path.iterdir()] == ["measurements.csv"]


def test_names_stay_text(tmp_path, cube, mask):
    for _ in range(2):
        export_mask(tmp_path, replace(cube, name="=Müller()"), mask, Provenance("@model"))
    [row] = table(tmp_path)
    assert (row["name"], row["made_by"]) == ("'=Müller()", "'@model")
