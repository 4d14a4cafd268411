import errno
import os
import subprocess
import sys
import time

import numpy as np
import pytest

from napari_oct_lesion import InputError, Spacing
from napari_oct_lesion.review import marks
from napari_oct_lesion.review.results import export_case
from napari_oct_lesion.review.session import Review
from napari_oct_lesion.study.bscan import BScan


def paint(review, index, value=2):
    review.mask[index, 10:20, 30:50] = value
    review.absorb_painting()


def reopened(review):
    review.close()
    again = Review(review.case)
    again.close()
    return again


def test_everything_comes_back(review, truth):
    review.reviewer = "Dr Müller"
    paint(review, 5, 3)
    marks.approve(review, [6])
    marks.label(review, [0], False)
    review.enter(Spacing(10, 2, 3), "OS")
    review.describe(patient="P1", position=7)
    again = reopened(review)
    assert np.array_equal(again.mask, review.mask)
    assert [bscan.record for bscan in again.bscans] == [bscan.record for bscan in review.bscans]
    record = again.bscans[5].record
    assert (record.status, record.reviewer, record.model) == ("corrected", "Dr Müller", "test")
    assert again.automatic(5).patch.matches(truth[5])
    assert (again.cube.spacing, again.cube.eye, again.record.position) == ((10, 2, 3), "OS", 7)
    assert (again.record.corrected, again.record.approved) == (1, 1)


def test_undo_and_redo_are_saved_with_their_status(review, truth):
    paint(review, 5)
    paint(review, 8)
    assert (review.undo(), review.undo(), review.undo(), review.redo()) == ([8], [5], [], [5])
    again = reopened(review)
    assert (again.mask[5, 10, 30], again.bscans[5].record.status) == (2, "corrected")
    assert np.array_equal(again.mask[8], truth[8])
    assert again.bscans[8].record.status == "automatic"


def test_a_model_never_replaces_her_work(review, truth, as_result):
    paint(review, 4)
    marks.approve(review, [5])
    marks.label(review, [0], False)
    marks.label(review, [6], True)
    review.mask[7, 10, 10] = 2  # A stroke that is not finished yet.
    before, everything = review.mask.copy(), np.full_like(truth[0], 2)
    for index in range(12):
        review.offer(index, as_result(everything))
    again = reopened(review)
    assert np.array_equal(again.mask[[0, 4, 5, 7]], before[[0, 4, 5, 7]])
    assert again.mask[[6, 8]].all()
    assert again.bscans[6].record.label


def test_undo_shows_the_newest_automatic_result(review, truth, as_result):
    paint(review, 5)
    review.offer(5, as_result(truth[6]))
    review.undo()
    assert np.array_equal(review.mask[5], truth[6])


def test_painting_on_an_approved_bscan_withdraws_the_approval(review):
    marks.approve(review, [0])
    paint(review, 0)
    assert (review.bscans[0].record.status, review.bscans[0].record.label) == ("corrected", True)


def test_no_clears_and_yes_restores_but_a_range_spares_her_outlines(review, truth):
    paint(review, 5)
    assert marks.label(review, range(3, 8), False) == [5]
    assert review.mask[3:8].any(axis=(1, 2)).tolist() == [False, False, True, False, False]
    marks.label(review, [4], True)
    assert np.array_equal(review.mask[4], truth[4])
    assert (review.undo(), review.undo()) == ([4], [3, 4, 6, 7])


def test_accepting_the_level_set_spares_her_work(review, truth):
    paint(review, 5)
    empty = marks.level_set_result(truth[0] > 0, "locator", marks.Refinement())
    assert marks.accept(review, {6: empty}, seen=True) == []
    assert marks.accept(review, {5: empty, 6: empty}, seen=True) == [5]
    assert marks.accept(review, dict.fromkeys(range(12), empty), seen=False) == [5, 6]
    assert np.flatnonzero(review.mask.any(axis=(1, 2))).tolist() == [5]
    assert review.bscans[4].record.threshold == 0.6


def test_a_partly_outlined_cube_is_not_exported(review, tmp_path):
    with pytest.raises(InputError, match="1 B-scans of a have no outline"):
        export_case(tmp_path / "out", review.cube, [BScan(), *review.bscans[1:]], review.record)
    assert not (tmp_path / "out").exists()


def test_a_second_window_is_refused(review):
    with pytest.raises(InputError, match="open in another window"):
        Review(review.case)


def test_a_full_disk_loses_nothing(review, monkeypatch):
    def full(descriptor):
        raise OSError(errno.ENOSPC, "No space left on device")

    review.save_now()
    with monkeypatch.context() as patch:
        patch.setattr(os, "fsync", full)
        paint(review, 5)
        with pytest.raises(InputError, match="No space left"):
            review.close()
        with pytest.raises(InputError, match="another window"):
            Review(review.case)
    assert reopened(review).mask[5, 10, 30] == 2


EDITOR = """
import sys, itertools
from pathlib import Path
from napari_oct_lesion.review.session import Review
from napari_oct_lesion.study.case import Case
review = Review(Case(Path(sys.argv[1])))
for stroke in itertools.count():
    review.mask[stroke % 12, stroke // 12, :100] = 4
    review.absorb_painting()
    if stroke % 5 == 4:
        review.wait_until_saved()
        print(stroke, flush=True)
"""


@pytest.mark.parametrize("delay", [0, 0.011, 0.037])
def test_a_kill_mid_edit_leaves_the_saved_edits_whole(review, delay):
    review.close()
    command = [sys.executable, "-c", EDITOR, review.case.folder]
    with subprocess.Popen(command, stdout=subprocess.PIPE) as editor:
        saved = [int(editor.stdout.readline()) for _ in range(6)][-1]
        time.sleep(delay)
        editor.kill()
    strokes = reopened(review).mask[:, :, :100] == 4
    assert strokes.all(axis=2).T.ravel()[: saved + 1].all()
    assert np.array_equal(strokes.any(axis=2), strokes.all(axis=2))
