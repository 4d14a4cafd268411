"""From logits to shares, in one pass. ONNX Runtime takes as long for this as for the network."""

import numpy as np

from napari_oct_lesion.cube import Floats
from napari_oct_lesion.imaging.compiled import compiled


@compiled
def shares_of(logits: Floats, fine: int) -> Floats:
    """The softmax over classes. One class gets a sigmoid.

    Each pixel of `logits` holds `fine` x `fine` (1 or 2) pixels of each class, as before a pixel
    shuffle.
    """
    classes, rows, width = len(logits) // fine**2, logits.shape[1] * fine, logits.shape[2] * fine
    shares = np.empty((classes, rows, width), np.float32)
    line = np.zeros((max(classes, 2), width), np.float32)
    peak, total = np.empty(width, np.float32), np.empty(width, np.float32)
    powers = np.empty(width, np.int32)
    scales = powers.view(np.float32)
    for y in range(rows):
        line[-1] = 0
        for kind in range(classes):
            for part in range(fine):
                source = logits[(kind * fine + y % fine) * fine + part, y // fine]
                target = line[kind, part * source.size :]
                for x in range(source.size):
                    target[x] = source[x]
        peak[:], total[:] = -1e30, 0
        for own in line:
            for x in range(width):
                peak[x] = max(peak[x], own[x])
        for own in line:
            # exp as a power of two times a polynomial: the library's does not vectorise.
            for x in range(width):
                twos = max((own[x] - peak[x]) * np.float32(1.442695), np.float32(-40))
                whole = np.floor(twos)
                powers[x], own[x] = (np.int32(whole) + np.int32(127)) << np.int32(23), twos - whole
            for x in range(width):
                f = own[x]
                curve = np.float32(0.69583) + f * (np.float32(0.22606) + f * np.float32(0.07802))
                own[x] = scales[x] * (np.float32(1) + f * curve)
                total[x] += own[x]
        for x in range(width):
            total[x] = np.float32(1) / total[x]
        for kind in range(classes):
            own, target, half = line[kind], shares[kind, y], width // fine
            if fine == 2:
                for x in range(half):
                    target[2 * x] = own[x] * total[x]
                    target[2 * x + 1] = own[half + x] * total[half + x]
            else:
                for x in range(width):
                    target[x] = own[x] * total[x]
    return shares
