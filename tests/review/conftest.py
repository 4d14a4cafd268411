import pytest

from napari_oct_lesion.review.session import Review
from napari_oct_lesion.study.bscan import BScan, BScanRecord
from napari_oct_lesion.study.patch import Patch
from napari_oct_lesion.study.study import Study


@pytest.fixture
def study(tmp_path):
    return Study.at(tmp_path / "study")


@pytest.fixture
def as_result():
    return lambda mask: BScan(Patch.of(mask), BScanRecord(tool="segmenter", model="test"))


@pytest.fixture
def truth(phantom):
    return phantom[1]


@pytest.fixture
def review(study, tmp_path, write_cube, as_result):
    """The phantom, with its true mask as the automatic one."""
    cube, truth = write_cube(tmp_path / "a.tif")
    review = Review(study.add(cube))
    for index, mask in enumerate(truth):
        review.offer(index, as_result(mask))
    yield review
    review.close()
