"""The reviewer's verdicts: yes/no labels, approval, and accepting the level set's outline."""

from collections.abc import Iterable, Mapping

import numpy as np

from napari_oct_lesion.cube import Lesion, Region
from napari_oct_lesion.errors import InputError
from napari_oct_lesion.pseudolabels.from_heatmap import Refinement
from napari_oct_lesion.review.session import Review, under_label
from napari_oct_lesion.study.bscan import EMPTY, BScan, BScanRecord, Patch


def label(review: Review, indices: Iterable[int], has_lesion: bool) -> list[int]:
    """Say yes or no; "no" also clears the outline.

    Over a range, B-scans that the reviewer outlined are spared a "no". Returns those.
    """
    review.absorb_painting()
    indices = list(indices)
    changes, spared = {}, []
    for index in indices:
        now = review.bscans[index]
        if has_lesion:
            taken_back = now.record.label is False or (now.record.protected and now.patch.is_empty)
            changes[index] = (review.automatic(index) if taken_back else now).but(label=True)
        elif now.patch.is_empty:
            changes[index] = now.but(label=False)
        elif len(indices) > 1 and now.record.protected:
            spared.append(index)
        else:
            changes[index] = review.corrected(index, EMPTY, "hand").but(label=False)
    review.commit(changes)
    return spared


def approve(review: Review, indices: Iterable[int]) -> None:
    review.absorb_painting()
    indices = list(indices)
    if waiting := sorted(set(indices) & set(review.without_outline)):
        raise InputError(f"B-scan {waiting[0]} has no outline yet; wait for it or press Segment.")
    states = {index: review.bscans[index] for index in indices}
    review.commit(
        {
            index: now.but(status="approved", label=not now.patch.is_empty)
            for index, now in states.items()
            if now.record.status != "approved"
        }
    )


def reset(review: Review, index: int) -> None:
    """Go back to the automatic result, which models and sliders may then replace again."""
    review.commit({index: review.automatic(index)})


def level_set_result(fluid: Region, model: str, refinement: Refinement) -> BScan:
    record = BScanRecord(
        tool="level set",
        model=model,
        threshold=refinement.threshold,
        iterations=refinement.iterations,
    )
    return BScan(Patch.of(fluid * np.uint8(Lesion.SRF)), record)


def accept(review: Review, results: Mapping[int, BScan], seen: bool) -> list[int]:
    """Put the level set's outlines into the mask. Returns the B-scans that were spared.

    An outline that the reviewer has `seen` counts as her correction. It may replace an earlier
    one that a tool made, but never her hand's or an approved one.
    """
    review.absorb_painting()
    changes = {}
    for index, result in results.items():
        record = review.bscans[index].record
        if not (record.is_truth if seen else record.protected):
            status = "corrected" if seen else "automatic"
            changes[index] = under_label(result, record.label).but(status=status)
    review.commit(changes)
    return sorted(set(results) - set(changes))
