import csv
import json
import signal
import subprocess
import sys
import time

import pytest
import tifffile
from PIL import Image

from napari_oct_lesion.cli.app import main
from napari_oct_lesion.inference.description import read_description


@pytest.fixture
def run(monkeypatch, capsys):
    def run(*arguments):
        monkeypatch.setattr(sys, "argv", ["oct-lesion", *map(str, arguments)])
        with pytest.raises(SystemExit) as ended:
            main()
        return ended.value.code, *capsys.readouterr()

    return run


@pytest.fixture
def labels(tmp_path, write_cube):
    lines = ["file,bscan,label"]
    for seed in range(3):
        write_cube(tmp_path / f"{seed}.tif", seed)
        lines += [f"{seed}.tif,4-6,yes", f"{seed}.tif,0-1,no"]
    (tmp_path / "labels.csv").write_text("\n".join(lines))
    return tmp_path / "labels.csv"


def test_info(run, tmp_path, write_cube):
    write_cube(tmp_path / "a.tif", with_spacing=False)
    facts = json.loads(run("info", tmp_path / "a.tif", "--json")[1])
    assert (facts["shape"], facts["spacing_um"], facts["eye"]) == ([12, 384, 256], None, None)


def test_segment_names_the_bad_and_does_the_good(run, tmp_path, write_cube, dice):
    truths = [write_cube(tmp_path / "in" / v / "a.tif", seed)[1] for seed, v in enumerate("xy")]
    (tmp_path / "in" / "bad.img").write_bytes(b"x")
    out = tmp_path / "out"
    code, _, errors = run(
        "segment", tmp_path / "in", "--out", out, "--spacing", "100,5,20", "--eye", "os"
    )
    assert code == 1
    assert "bad.img has 1 bytes" in errors
    with (out / "measurements.csv").open() as file:
        rows = list(csv.DictReader(file))
    assert [(row["name"], row["eye"]) for row in rows] == [("a", "OS"), ("a-2", "OS")]
    assert len(list(out.iterdir())) == 3
    for row, truth in zip(rows, truths, strict=True):
        mask = tifffile.imread(out / f"{row['name']}_mask.tif")
        assert dice(mask, truth) > 0.85
        assert float(row["srf_nl"]) == pytest.approx((mask == 2).sum() / 100)


@pytest.mark.parametrize(
    ("option", "value", "cause"),
    [("--model", __file__, "as a model file"), ("--spacing", "47,2", "three distances")],
)
def test_a_bad_option_writes_nothing(run, tmp_path, write_cube, option, value, cause):
    write_cube(tmp_path / "a.tif")
    code, _, errors = run("segment", tmp_path / "a.tif", "--out", tmp_path / "out", option, value)
    assert (code, len(errors.splitlines())) == (1, 1)
    assert cause in errors
    assert not (tmp_path / "out").exists()


def test_pseudo_label_obeys_labels_that_name_a_folders_files(run, tmp_path, phantom, dice):
    cube, truth = phantom
    (tmp_path / "cube").mkdir()
    for index, bscan in enumerate(cube.data):
        Image.fromarray(bscan).save(tmp_path / "cube" / f"{index + 1}.png")
    (tmp_path / "labels.csv").write_text("file,label\ncube/5.png,no")
    options = ["--out", tmp_path / "out", "--labels", tmp_path / "labels.csv"]
    assert run("pseudo-label", tmp_path / "cube", *options)[0] == 0
    mask = tifffile.imread(tmp_path / "out" / "cube_mask.tif")
    assert truth[4].any()
    assert not mask[4].any()
    assert dice(mask[5], truth[5]) > 0.85


def test_both_stages_train_from_yes_no_labels(run, tmp_path, labels, write_cube, dice):
    models = tmp_path / "models"
    options = ["--out", models, "--steps", 300, "--batch-size", 4, "--learning-rate", 0.005]
    assert run("train", "both", labels, *options)[0] == 0
    assert {path.name for path in models.iterdir()} == {
        "locator.safetensors",
        "segmenter.safetensors",
    }
    assert "validated on 5 B-scans" in read_description(models / "locator.safetensors").data
    _, truth = write_cube(tmp_path / "new.tif", seed=9)
    run(
        "segment",
        tmp_path / "new.tif",
        "--out",
        tmp_path,
        "--model",
        models / "segmenter.safetensors",
    )
    assert dice(tifffile.imread(tmp_path / "new_mask.tif"), truth) > 0.6
    assert "exists already" in run("train", "both", labels, *options)[2]


@pytest.mark.parametrize(
    ("rows", "cause"),
    [
        ("0.tif,4,yes", 'labelled "no"'),
        ("0.tif,4,yes\n0.tif,12,no", "0 to 11"),
        ("0.tif,,yes\n1.tif,,no", "bscan"),
    ],
)
def test_unusable_labels_train_nothing(run, tmp_path, labels, rows, cause):
    labels.write_text(f"file,bscan,label\n{rows}")
    code, _, errors = run("train", "both", labels, "--out", tmp_path / "models")
    assert code == 1
    assert cause in errors
    assert not (tmp_path / "models").exists()


@pytest.mark.skipif(sys.platform == "win32", reason="Windows cannot send Ctrl+C to one process")
def test_ctrl_c_leaves_a_checkpoint_and_no_model(tmp_path, labels):
    out = tmp_path / "models"
    command = ["train", "segmenter", labels, "--out", out, "--steps", "200", "--batch-size", "2"]
    process = subprocess.Popen(
        [sys.executable, "-m", "napari_oct_lesion", *command], stderr=subprocess.PIPE
    )
    while not (out / "segmenter.checkpoint").exists() and process.poll() is None:
        time.sleep(0.02)
    process.send_signal(signal.SIGINT)
    assert b"resumes" in process.communicate()[1]
    assert [path.name for path in out.iterdir()] == ["segmenter.checkpoint"]
