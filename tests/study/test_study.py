import shutil

import pytest

from napari_oct_lesion import InputError, read_cube
from napari_oct_lesion.study.study import Study

SHAPE = (3, 64, 32)


@pytest.fixture
def case(tmp_path, write_cube):
    cube, _ = write_cube(tmp_path / "work" / "a.tif", shape=SHAPE)
    return Study.at(tmp_path / "work" / "study").add(cube)


def test_a_moved_scan_is_found_again(tmp_path, case):
    moved = (tmp_path / "work" / "a.tif").rename(tmp_path / "renamed.tif")
    with pytest.raises(InputError, match="no longer at"):
        case.read_source(case.read_record())
    assert Study.at(tmp_path / "work" / "study").add(read_cube(moved)) == case
    assert case.read_source(case.read_record()).source == moved


def test_a_study_moves_together_with_its_scans(tmp_path, case):
    shutil.move(tmp_path / "work", tmp_path / "usb")
    [(case, record)] = Study.at(tmp_path / "usb" / "study").cases().items()
    assert case.read_source(record).source == tmp_path / "usb" / "a.tif"


def test_a_changed_scan_is_noticed(tmp_path, case, write_cube):
    changed, _ = write_cube(tmp_path / "work" / "a.tif", seed=1, shape=SHAPE)
    with pytest.raises(InputError, match="has changed"):
        case.read_source(case.read_record())
    assert Study.at(tmp_path / "work" / "study").add(changed) != case


@pytest.mark.parametrize(("text", "cause"), [("{", "damaged"), ('{"format_version": 9}', "newer")])
def test_an_unreadable_case_hides_no_other(tmp_path, case, write_cube, text, cause):
    study = Study.at(tmp_path / "work" / "study")
    other = study.add(write_cube(tmp_path / "b.tif", seed=1, shape=SHAPE)[0])
    (case.folder / "case.json").write_text(text)
    assert cause in str(study.cases()[case])
    assert study.cases()[other].name == "b"


def test_a_folder_of_other_things_does_not_become_a_study(tmp_path, case):
    with pytest.raises(InputError, match="not a study"):
        Study.at(tmp_path / "work")
