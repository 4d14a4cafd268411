from dataclasses import replace

import numpy as np
import pytest
import torch

from napari_oct_lesion import InputError, segment
from napari_oct_lesion.inference.model import load_model
from napari_oct_lesion.jobs import Cancelled
from napari_oct_lesion.pseudolabels.from_heatmap import Refinement
from napari_oct_lesion.training.examples import Example, Split, split_by_patient
from napari_oct_lesion.training.insertion import insert_lesions
from napari_oct_lesion.training.loop import Run, train
from napari_oct_lesion.training.losses import LOSSES
from napari_oct_lesion.training.pseudo_labelling import with_pseudo_labels
from napari_oct_lesion.training.settings import TrainingSettings

SHORT = TrainingSettings(steps=6, batch_size=2)


@pytest.fixture(scope="module")
def outlined(phantom):
    cube, mask = phantom
    pairs = zip(cube.data, mask > 0, strict=True)
    return [Example.of(bscan, "p", False).outlined(fluid) for bscan, fluid in pairs]


def same_weights(first, second):
    pairs = zip(
        first.network.state_dict().values(), second.network.state_dict().values(), strict=True
    )
    return all(torch.equal(*pair) for pair in pairs)


@pytest.mark.parametrize("name", LOSSES)
def test_a_loss_prefers_the_truth_and_ignores_untrusted_pixels(name):
    target = (torch.arange(64.0).reshape(1, 1, 8, 8) < 20).float()
    right, trust = 20 * target - 10, torch.ones_like(target)
    assert LOSSES[name](right, target, trust) < 0.01 < 0.5 < LOSSES[name](-right, target, trust)
    trust[..., :4] = 0
    assert LOSSES[name](torch.where(trust > 0, right, -right), target, trust) < 0.01


def test_the_active_contour_loss_of_hard_labels_is_the_l1_distance():
    logits, target = torch.linspace(-3, 3, 10), torch.arange(10.0) % 2
    expected = (logits.sigmoid() - target).abs().mean()
    assert LOSSES["active-contour"](logits, target, torch.ones(10)) == pytest.approx(expected)


def test_no_patient_is_on_both_sides(outlined):
    examples = [replace(e, patient=name) for name in ("", *"abcdefg") for e in outlined[1:6:2]]
    for seed in range(10):
        training, held_out = (
            {e.patient for e in part} for part in split_by_patient(examples, 0.3, seed)
        )
        assert len(held_out) == 3
        assert "" in training
        assert not training & held_out
    assert split_by_patient(outlined, 0.3, 0).held_out == []


def test_an_inserted_pocket_is_dark_and_lies_on_the_pigment_epithelium(outlined):
    dry = outlined[0]
    for seed in range(10):
        frame, fluid = insert_lesions(dry.frame, dry.rpe, np.random.default_rng(seed), True)
        rows, columns = np.nonzero(fluid > 0.9)
        assert np.median(frame[rows, columns]) < 0.4
        assert (rows < dry.rpe[columns]).all()
        assert not insert_lesions(dry.frame, dry.rpe, np.random.default_rng(seed), False)[1].any()


def test_a_yes_without_a_pocket_is_dropped_not_taught_as_dry(outlined, dice):
    examples = [replace(outlined[index], outline=None, has_lesion=True) for index in (5, 0)]
    locator = load_model(None, "locator")
    [kept] = with_pseudo_labels(examples, locator, Refinement())
    assert dice(kept.fluid > 0.5, outlined[5].fluid > 0.5) > 0.85
    assert len(with_pseudo_labels(examples, locator, Refinement(), suppress_noise=False)) == 2


def test_a_segmenter_learns(outlined, phantom, dice):
    readings = []
    settings = TrainingSettings(steps=250, batch_size=4, learning_rate=5e-3)
    split = Split(outlined[::2], outlined[1::2])
    model = train(split, settings, "test", Run(on_reading=readings.append))
    assert dice(segment(phantom[0], model), phantom[1]) > 0.6
    assert readings[-1].score == model.description.validation["dice"] > 0.6


@pytest.mark.parametrize("architecture", ["compact", "located-cnn", "cam"])
def test_a_cancelled_run_resumes_to_the_same_weights(outlined, tmp_path, architecture):
    def cancel(task, done, total):
        if done == 3:
            raise Cancelled

    split, settings = Split(outlined, []), SHORT.but(architecture=architecture)
    with pytest.raises(Cancelled):
        train(split, settings, "test", Run("cpu", cancel), tmp_path / "state")
    readings = []
    resumed = train(
        split, settings, "test", Run("cpu", on_reading=readings.append), tmp_path / "state"
    )
    assert [reading.step for reading in readings] == [4, 5, 6]
    assert same_weights(resumed, train(split, settings, "test", Run("cpu")))
    other_seed = train(split, settings.but(seed=1), "test", Run("cpu"), tmp_path / "state")
    assert not same_weights(resumed, other_seed)


def test_deeplab_trains_saves_and_segments(outlined, phantom, tmp_path):
    settings = TrainingSettings.default("segmenter", published=True)
    settings = settings.but(backbone="resnet18", steps=2, batch_size=2)
    train(Split(outlined, []), settings, "test").save(tmp_path / "model")
    cube = replace(phantom[0], data=phantom[0].data[:1])
    assert segment(cube, tmp_path / "model").shape == cube.data.shape


def test_a_run_that_blows_up_says_so(outlined):
    with pytest.raises(InputError, match="unstable"):
        train(Split(outlined, []), SHORT.but(learning_rate=1e30), "test")
