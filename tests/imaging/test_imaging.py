import numpy as np
import pytest
from scipy import ndimage

from napari_oct_lesion.imaging.filters import block_means, gaussian
from napari_oct_lesion.imaging.frame import frame_shape, tissue_rows, to_frame
from napari_oct_lesion.imaging.resample import resize, resize_and_threshold
from napari_oct_lesion.imaging.retina import in_vitreous, retina_bounds, rpe_line

NOISE = np.random.default_rng(0).random((41, 30), np.float32)


def test_filters_match_the_references():
    expected = ndimage.gaussian_filter(NOISE, (2, 1.2), mode="nearest", truncate=2.5)
    assert gaussian(NOISE, 2, 1.2) == pytest.approx(expected, abs=1e-5)
    assert block_means(NOISE, 4, 3) == pytest.approx(NOISE[:40].reshape(10, 4, 10, 3).mean((1, 3)))


@pytest.mark.parametrize("shape", [(111, 47), (41, 30), (20, 90)])
@pytest.mark.parametrize("corner", [(0, 0), (12, 9), (33, 22)])
def test_the_quick_threshold_equals_the_plain_one(shape, corner):
    values = np.zeros_like(NOISE)
    values[corner[0] : corner[0] + 8, corner[1] : corner[1] + 8] = 0.5 + NOISE[:8, :8]
    assert np.array_equal(resize_and_threshold(values, shape, 0.5), resize(values, shape) > 0.5)


def test_only_an_unusual_spacing_changes_the_frame():
    assert frame_shape((1024, 512), (1.953, 11.719)) == frame_shape((1024, 512), None)
    assert frame_shape((1024, 1024), (1.953, 11.719)) == (384, 500)


def test_a_dim_detached_retina_is_not_cropped_off():
    frame = np.zeros((384, 384), np.float32)
    frame[40:80], frame[250:256] = 0.3, 1
    rows = tissue_rows(frame)
    assert 0 < rows.start < 40
    assert 256 < rows.stop < 384


def test_fluid_needs_a_retina_above_it():
    frame, region = np.zeros((384, 384), np.float32), np.zeros((384, 384), bool)
    frame[50:53], frame[100:130], frame[200:206] = 0.9, 0.25, 1  # Membrane, dim retina, RPE.
    region[60:90, 10:99] = region[140:190, 300:] = True
    assert np.array_equal(in_vitreous(region, frame), region & (np.arange(384) < 100)[:, None])


def test_the_retina_is_found_around_the_fluid(phantom):
    cube, mask = phantom
    fluid = mask[5] > 0
    columns = np.flatnonzero(fluid.any(axis=0))
    roof, floor = fluid.argmax(axis=0)[columns], 384 - fluid[::-1].argmax(axis=0)[columns]
    top, bottom = retina_bounds(cube.data[5].astype(np.float32), cube.pixel_um)
    assert ((roof - 70 < top[columns]) & (top[columns] < roof - 15)).all()
    assert ((floor < bottom[columns]) & (bottom[columns] < floor + 40)).all()
    rpe = rpe_line(to_frame(cube.data[5]))[(columns * 1.5).astype(int)]
    assert np.abs(rpe - (floor + 2.5)).max() < 4
