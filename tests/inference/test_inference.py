from dataclasses import replace

import numpy as np
import pytest
import torch
from safetensors.torch import save_file

from napari_oct_lesion import Cube, InputError, Spacing, locate, read_cube, segment, volume_nl
from napari_oct_lesion.inference.description import BUNDLED
from napari_oct_lesion.inference.model import Model, load_model


def test_the_bundled_segmenter_finds_the_simulated_fluid(phantom, dice):
    cube, truth = phantom
    mask = segment(cube)
    assert (mask.dtype, mask.shape, set(np.unique(mask))) == (np.uint8, truth.shape, {0, 2})
    assert dice(mask, truth) > 0.85
    assert np.array_equal(segment(replace(cube, spacing=None)), mask)
    assert np.array_equal(segment(Cube(cube.data[5:6]))[0], mask[5])
    assert dice(segment(Cube(cube.data.astype(np.uint16) * 257)), mask) > 0.999


def test_the_bundled_locator_points_at_it(phantom):
    cube, truth = phantom
    locations = locate(cube)
    assert [locations[index].has_lesion for index in (0, 5, 11)] == [False, True, False]
    assert truth[5][locations[5].seed(0.6, truth.shape[1:])].astype(bool).mean() > 0.9


@pytest.mark.parametrize("shape", [(1, 16, 16), (2, 100, 333), (1, 2000, 40)])
def test_a_blank_scan_of_any_size_is_dry(shape):
    assert not segment(Cube(np.full(shape, 7, np.uint8), Spacing(50, 3, 12))).any()


def test_a_model_file_round_trips(tmp_path, phantom):
    model = load_model(None, "segmenter")
    model.save(tmp_path / "copy.safetensors")
    assert load_model(tmp_path / "copy.safetensors", "segmenter").description == model.description
    assert np.array_equal(segment(phantom[0], tmp_path / "copy.safetensors"), segment(phantom[0]))


def test_what_is_no_usable_model_is_refused(tmp_path):
    model = load_model(None, "segmenter")
    (tmp_path / "text").write_text("not a model")
    save_file({"weight": torch.zeros(1)}, tmp_path / "foreign")
    Model(torch.nn.Linear(1, 1), model.description).save(tmp_path / "mismatched")
    newer = model.description.model_copy(update={"format_version": 2})
    Model(model.network, newer).save(tmp_path / "newer")
    for path, cause in {
        tmp_path / "absent": "cannot be read",
        tmp_path / "text": "cannot be read as a model",
        tmp_path / "foreign": "no description",
        tmp_path / "mismatched": "weights",
        tmp_path / "newer": "needs a newer",
        BUNDLED["locator"]: "is a locator",
    }.items():
        with pytest.raises(InputError, match=cause) as refusal:
            load_model(path, "segmenter")
        assert path.name in str(refusal.value)
        assert "\n" not in str(refusal.value)


def test_a_real_dry_cube_stays_dry(real_data):
    cube = read_cube(real_data / "bonn-cube" / "bscans").with_entered(Spacing(30.2, 3.872, 11.18))
    assert volume_nl(cube, segment(cube)) < 3
