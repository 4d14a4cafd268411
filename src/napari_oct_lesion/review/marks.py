"""The reviewer's verdicts: yes/no labels, approval, and accepting the level set's outline."""

from collections.abc import Iterable, Mapping
from dataclasses import replace

from napari_oct_lesion.cube import Lesion
from napari_oct_lesion.errors import InputError
from napari_oct_lesion.pseudolabels.from_heatmap import Refinement
from napari_oct_lesion.review.session import Review, under_label
from napari_oct_lesion.study.bscan import BScan
from napari_oct_lesion.study.patch import Patch


def label(review: Review, indices: Iterable[int], has_lesion: bool) -> list[int]:
    """Say whether there is subretinal fluid; "no" also clears its outline.

    Over a range, B-scans that the reviewer outlined are spared a "no". Returns those.
    """
    review.absorb_painting()
    indices = list(indices)
    changes, spared = {}, []
    for index in indices:
        now = review.bscans[index]
        if has_lesion:
            taken_back = now.record.label is False or (now.record.protected and now.patch.is_empty)
            changes[index] = (_with_automatic_srf(review, index) if taken_back else now).but(
                label=True
            )
        elif not now.patch.has_srf:
            changes[index] = now.but(label=False)
        elif len(indices) > 1 and now.record.protected:
            spared.append(index)
        else:
            rest = now.patch.without(Lesion.SRF)
            changes[index] = review.corrected(index, rest, "hand", [Lesion.SRF]).but(label=False)
    review.commit(changes)
    return spared


def _with_automatic_srf(review: Review, index: int) -> BScan:
    """The automatic result, but for what the reviewer has drawn beside the fluid."""
    now, automatic = review.bscans[index], review.automatic(index)
    pixels = automatic.patch.expanded(review.mask.shape[1:])
    patch = now.patch.with_lesion(Lesion.SRF, pixels == Lesion.SRF.value)
    if not now.record.protected or (patch.matches(pixels) and not now.record.surfaces_drawn):
        return automatic
    return review.corrected(index, patch, now.record.tool or "hand", now.record.only)


def approve(review: Review, indices: Iterable[int]) -> None:
    review.absorb_painting()
    indices = list(indices)
    if waiting := sorted(set(indices) & set(review.without_outline)):
        raise InputError(f"B-scan {waiting[0]} has no outline yet; wait for it or press Segment.")
    changes = {}
    for index in indices:
        now = review.bscans[index]
        # She vouches for every type that the case's model looks for.
        lesions = now.record.lesions | review.automatic(index).record.lesions
        if (now.record.status, now.record.lesions) != ("approved", lesions):
            changes[index] = now.but(
                status="approved", label=now.patch.has_srf, lesions=lesions, only=None
            )
    review.commit(changes)


def reset(review: Review, index: int) -> None:
    """Go back to the automatic result, which models and sliders may then replace again."""
    review.commit({index: review.automatic(index)})


def accept(
    review: Review, outlines: Mapping[int, Patch], model: str, refinement: Refinement, seen: bool
) -> list[int]:
    """Make the level set's outlines the subretinal fluid. Returns the B-scans that were spared.

    An outline that the reviewer has `seen` counts as her correction. It may replace an earlier
    one that a tool made, but never her hand's or an approved one.
    """
    review.absorb_painting()
    changes = {}
    for index, fluid in outlines.items():
        now = review.bscans[index]
        if not (now.record.is_truth if seen else now.record.protected):
            result = replace(
                now,
                patch=now.patch.with_lesion(Lesion.SRF, fluid.expanded(review.mask.shape[1:]) > 0),
            )
            changes[index] = under_label(result, now.record.label).but(
                status="corrected" if seen else "automatic",
                tool="level set",
                model=model,
                threshold=refinement.threshold,
                iterations=refinement.iterations,
                uncertainty=0.0,
            )
    review.commit(changes)
    return sorted(set(outlines) - set(changes))
