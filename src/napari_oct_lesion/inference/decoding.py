"""From a segmenter's probabilities to a mask, two surfaces, and a verdict on the scan."""

from dataclasses import dataclass

import numpy as np

from napari_oct_lesion.cube import Floats, Lesion, Mask
from napari_oct_lesion.imaging.compiled import compiled
from napari_oct_lesion.imaging.retina import in_vitreous
from napari_oct_lesion.imaging.surfaces import resize_surfaces, surfaces_from_regions
from napari_oct_lesion.inference.anatomy import drop_sunken, settle_solids, vet_fluid
from napari_oct_lesion.inference.description import Description
from napari_oct_lesion.inference.softmax import shares_of
from napari_oct_lesion.inference.window import Window

_THINNEST_RETINA_ROWS = 8
_FEWEST_RETINA_COLUMNS = 0.3


@dataclass(frozen=True, eq=False)
class Prediction:
    """What a segmenter says of one B-scan.

    `uncertainty` is the share of the B-scan that it expects to have outlined wrongly.
    """

    mask: Mask
    surfaces: Floats | None
    readable: bool = True
    uncertainty: float = 0.0


def decode(logits: Floats, window: Window, model: Description, mask: Mask) -> Prediction:
    """From the network's output for the window. `mask` is painted into."""
    fine = len(window.pixels) // logits.shape[1]
    shares = window.unpadded(shares_of(logits, fine))
    count, top, frame = len(model.lesions), window.rows.start, window.frame
    lesions, surfaces, readable = shares[:count], None, True
    if "foreign" in model.classes:
        readable = _is_readable(*_without_foreign(shares, count)) and bool(frame.any())
    if "retina" in model.classes:
        in_window = surfaces_from_regions(shares[count], shares[count + 2])
        if Lesion.PED in model.lesions:
            drop_sunken(lesions[model.lesions.index(Lesion.PED)], in_window[1])
        surfaces = bounds = resize_surfaces(in_window + top, frame.shape, mask.shape)
        if Lesion.SRF in model.lesions:
            vet_fluid(lesions, model.lesions, in_window[1], window.pixels)
        if {Lesion.PED, Lesion.CNV} <= set(model.lesions):
            settle_solids(lesions, model.lesions)
    else:
        bounds = np.repeat(np.array([[0], [len(mask)]], np.float32), mask.shape[1], axis=1)
        lesions[0][in_vitreous(lesions[0] > model.decision_threshold, frame[window.rows])] = 0
    values = np.array(model.lesions, np.uint8)
    total, doubt = _total(lesions)
    _paint(mask, lesions, total, values, bounds, top, len(frame), model.decision_threshold)
    return Prediction(mask, surfaces, readable, doubt / frame.size)


@compiled
def _without_foreign(shares: Floats, lesions: int) -> tuple[Floats, Floats]:
    """Share the last class out among the others. Gives each column's retina and foreign rows."""
    classes, rows, columns = shares.shape
    retina, foreign = np.zeros(columns, np.float32), np.zeros(columns, np.float32)
    for y in range(rows):
        odd, above, below = shares[-1, y], shares[lesions, y], shares[lesions + 2, y]
        noticeable = 0
        for x in range(columns):
            retina[x] += 1 - odd[x] - above[x] - below[x]
            foreign[x] += odd[x]
            noticeable += odd[x] > 0.01
        for kind in range(classes - 1 if noticeable else 0):
            line = shares[kind, y]
            for x in range(columns):
                line[x] /= max(np.float32(1) - odd[x], np.float32(1e-6))
    return retina, foreign


@compiled
def _total(lesions: Floats) -> tuple[Floats, float]:
    """Each pixel's share of any lesion, and the number of pixels expected to be wrong."""
    total = lesions[0].copy()
    flat, doubt = total.ravel(), np.float32(0)
    for kind in range(1, len(lesions)):
        more = lesions[kind].ravel()
        for i in range(flat.size):
            flat[i] += more[i]
    for i in range(flat.size):
        doubt += min(flat[i], np.float32(1) - flat[i]) * np.float32(flat[i] > 0.02)
    return total, doubt  # type: ignore[return-value]


def _is_readable(retina: Floats, foreign: Floats) -> bool:
    """Enough columns hold a retina, and more of the tissue is retina than is foreign."""
    wide_enough = np.mean(retina > _THINNEST_RETINA_ROWS) > _FEWEST_RETINA_COLUMNS
    return bool(wide_enough and retina.sum() > foreign.sum())


@compiled
def _paint(
    mask: Mask,
    lesions: Floats,
    total: Floats,
    values: Mask,
    bounds: Floats,
    top: int,
    frame_rows: int,
    threshold: float,
) -> None:
    """Interpolate, only near lesions. A pixel that is likely some lesion gets the likeliest."""
    rows, columns = total.shape
    first, last = np.full(rows, columns), np.full(rows, -1)
    for row in range(rows):
        for column in range(columns):
            if total[row, column] > threshold:
                first[row], last[row] = min(first[row], column), column
    wider = mask.shape[1] / columns
    for y in range(mask.shape[0]):
        at = (y + 0.5) * frame_rows / mask.shape[0] - 0.5 - top
        if at < -0.5 or at > rows - 0.5:
            continue
        y0 = min(max(int(at), 0), rows - 2)
        down = min(max(at - y0, 0.0), 1.0)
        left, end = min(first[y0], first[y0 + 1]) - 1, max(last[y0], last[y0 + 1]) + 2
        for x in range(max(int(left * wider), 0), min(int(end * wider) + 1, mask.shape[1])):
            across = (x + 0.5) / wider - 0.5
            x0 = min(max(int(across), 0), columns - 2)
            right = min(max(across - x0, 0.0), 1.0)
            if y < bounds[0, x] or y > bounds[1, x]:
                continue
            if _mix(total, y0, x0, down, right) > threshold:
                best = -1.0
                for kind in range(len(values)):
                    share = _mix(lesions[kind], y0, x0, down, right)
                    if share > best:
                        best, mask[y, x] = share, values[kind]


@compiled
def _mix(image: Floats, y: int, x: int, down: float, right: float) -> float:
    upper = image[y, x] * (1 - right) + image[y, x + 1] * right
    lower = image[y + 1, x] * (1 - right) + image[y + 1, x + 1] * right
    return float(upper * (1 - down) + lower * down)
