"""A case that is open for review: its mask, its undo history, and its autosave."""

from collections import deque
from collections.abc import Callable, Collection, Iterable, Mapping
from dataclasses import replace
from datetime import UTC, datetime
from functools import partial

import numpy as np

from napari_oct_lesion.cube import Cube, Lesion, Mask
from napari_oct_lesion.errors import InputError
from napari_oct_lesion.imaging.frame import frame_shape
from napari_oct_lesion.study.autosave import Autosave
from napari_oct_lesion.study.bscan import BScan, Tool
from napari_oct_lesion.study.case import Case, CaseRecord, Kind
from napari_oct_lesion.study.patch import Patch
from napari_oct_lesion.study.stack import stacked

HISTORY_STEPS = 500
_LARGEST_LESION = 0.7

Step = dict[int, BScan]
"""The states that an undo, or a redo, puts back."""


class Review:
    """Holds the case's lock until `close`. Use it from one thread at a time.

    `mask` is the array that the brush paints into; `bscans` is what has been taken over from it.
    """

    def __init__(self, case: Case, cube: Cube | None = None) -> None:
        self.case = case
        self._lock = case.lock()
        try:
            self.record = case.read_record()
            self._source = cube or case.read_source(self.record)
            self.damaged: list[int] = []
            try:
                self.bscans = case.read_bscans(self._source.data.shape)
            except InputError:
                self.damaged = case.set_aside_damaged(self._source.data.shape)
                self.bscans = case.read_bscans(self._source.data.shape)
        except BaseException:
            self._lock.release()
            raise
        self.cube = self.record.given_to(self._source)
        self.mask = stacked(self.bscans, self.cube.data.shape)
        self.reviewer: str | None = None
        self.autosave = Autosave()
        self.on_change: Callable[[list[int]], None] = lambda indices: None
        self.on_refusal: Callable[[str], None] = lambda reason: None
        self._touched = case.saved("current")
        self._automatic: dict[int, BScan] = {}
        self._undo: deque[Step] = deque(maxlen=HISTORY_STEPS)
        self._redo: deque[Step] = deque(maxlen=HISTORY_STEPS)
        self._recount()

    @property
    def without_outline(self) -> list[int]:
        """The B-scans that neither a model nor the reviewer has done."""
        return [index for index, bscan in enumerate(self.bscans) if not bscan.record.has_outline]

    @property
    def awaiting_model(self) -> list[int]:
        return [index for index, bscan in enumerate(self.bscans) if bscan.record.awaits_model]

    @property
    def frame(self) -> tuple[int, int]:
        """The size at which a model sees the B-scans. An unusual spacing changes it."""
        return frame_shape(self.mask.shape[1:], self.cube.pixel_um)

    def voxels(self, lesion: Lesion) -> int:
        return sum(bscan.patch.areas[lesion] for bscan in self.bscans)

    def automatic(self, index: int) -> BScan:
        """The latest automatic result, which corrections never alter."""
        if index not in self._automatic:
            self._automatic[index] = self.case.read_bscan("automatic", index, self.mask.shape)
        return self._automatic[index]

    def offer(self, index: int, result: BScan) -> None:
        """Keep a model's result, and show it unless the reviewer has worked on that B-scan."""
        self._automatic[index] = result
        self._save("automatic", index, result)
        now = self.bscans[index]
        being_painted = not now.patch.matches(self.mask[index])
        if not (now.record.protected or being_painted):
            self._put({index: under_label(result, now.record.label)}, by_reviewer=False)
        elif now.surfaces is None and not being_painted:
            adopted = replace(now, surfaces=result.surfaces).but(
                unreadable=result.record.unreadable
            )
            self._put({index: adopted}, by_reviewer=False)

    def absorb_painting(self) -> None:
        """Take over what has been painted into `mask`, as one undo step."""
        painted = {}
        for index, (bscan, pixels) in enumerate(zip(self.bscans, self.mask, strict=True)):
            if not bscan.patch.matches(pixels):
                if fault := _fault_of(pixels):
                    bscan.patch.paste(pixels)
                    self.on_change([index])
                    self.on_refusal(f"B-scan {index} is left as it was: {fault}.")
                else:
                    painted[index] = self.corrected(index, Patch.of(pixels), "hand")
        self._step(painted)

    def corrected(
        self, index: int, patch: Patch, tool: Tool, only: Collection[Lesion] | None = None
    ) -> BScan:
        """The state in which a correction leaves a B-scan. A yes/no label follows the outline.

        With `only`, it vouches for those types and for what was vouched for before.
        """
        now = self.bscans[index]
        vouched = None if only is None or now.record.is_own_work else now.record.truths.union(only)
        label = None if now.record.label is None else patch.has_srf
        return replace(now, patch=patch).but(
            status="corrected", tool=tool, label=label, only=vouched
        )

    def commit(self, changes: Mapping[int, BScan]) -> None:
        """Make the reviewer's changes, as one undo step."""
        self.absorb_painting()
        self._step(changes)

    def undo(self) -> list[int]:
        """Returns the B-scans that changed."""
        return self._replay(self._undo, self._redo)

    def redo(self) -> list[int]:
        return self._replay(self._redo, self._undo)

    def describe(self, **changes: object) -> None:
        """Change the case's record. None for spacing or eye goes back to the file's own."""
        record = CaseRecord.model_validate(self.record.model_dump() | changes)
        if record != self.record:
            entered = changes.keys() - {"position", "corrected", "approved"}
            self.record, frame = record, self.frame
            self.cube = record.given_to(self._source) if entered else self.cube
            self.autosave.put("record", partial(self.case.write_record, record))
            if self.frame != frame:
                self._drop_segmented()

    def wait_until_saved(self) -> None:
        """Any thread may call this."""
        try:
            self.autosave.flush()
        except InputError as error:
            raise InputError(f"{self.record.name} is not saved, and stays open: {error}") from error

    def save_now(self) -> None:
        self.absorb_painting()
        self.wait_until_saved()

    def close(self) -> None:
        """If saving fails this raises, and the case stays open with its edits."""
        self.save_now()
        self._lock.release()

    def _drop_segmented(self) -> None:
        """They were made at the wrong scale, and are made again like any that are missing."""
        for index, bscan in enumerate(self.bscans):
            if bscan.record.tool == "segmenter" and not bscan.record.protected:
                self.offer(index, BScan())

    def _step(self, changes: Mapping[int, BScan]) -> None:
        if changes:
            stamp = {"reviewer": self.reviewer, "changed": datetime.now(UTC)}
            self._undo.append(self._states(changes))
            self._redo.clear()
            self._put({index: bscan.but(**stamp) for index, bscan in changes.items()})

    def _replay(self, source: deque[Step], target: deque[Step]) -> list[int]:
        self.absorb_painting()
        if not source:
            return []
        step = source.pop()
        target.append(self._states(step))
        for index, bscan in step.items():
            if bscan.record.tool in (None, "segmenter") and not bscan.record.protected:
                # A model may have finished, or run again, since.
                step[index] = under_label(self.automatic(index), bscan.record.label)
        self._put(step)
        return sorted(step)

    def _states(self, indices: Iterable[int]) -> Step:
        return {index: self.bscans[index] for index in indices}

    def _put(self, states: Step, by_reviewer: bool = True) -> None:
        for index, bscan in states.items():
            self.bscans[index] = bscan
            bscan.patch.paste(self.mask[index])
            if by_reviewer or index in self._touched:
                self._touched.add(index)
                self._save("current", index, bscan)
        self._recount()
        self.on_change(sorted(states))

    def _save(self, kind: Kind, index: int, bscan: BScan) -> None:
        write = partial(self.case.write_bscan, kind, index, bscan, self.mask.shape)
        self.autosave.put((kind, index), write, urgent=kind == "current")

    def _recount(self) -> None:
        statuses = [bscan.record.status for bscan in self.bscans]
        self.describe(corrected=statuses.count("corrected"), approved=statuses.count("approved"))


def _fault_of(painted: Mask) -> str | None:
    if painted.max() > max(Lesion):
        return f"{painted.max()} is no lesion type"
    # A mask that fills the B-scan has no outline, so nothing on screen would show it.
    if np.count_nonzero(painted) > _LARGEST_LESION * painted.size:
        return "that would fill most of it. To fill a pocket, close its outline first"
    return None


def under_label(result: BScan, label: bool | None) -> BScan:
    """An automatic result on a labelled B-scan: the reviewer's "no" overrides the model."""
    patch = result.patch.without(Lesion.SRF) if label is False else result.patch
    return replace(result, patch=patch).but(label=label)
