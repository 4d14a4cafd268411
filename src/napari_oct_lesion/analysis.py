"""All that is known of a cube's contents, whoever outlined it."""

from dataclasses import dataclass

from napari_oct_lesion.cube import Floats, Lesion, Mask


@dataclass(frozen=True, eq=False)
class Analysis:
    """A cube's lesions and surfaces, and what cannot be trusted.

    Attributes
    ----------
    mask
        uint8 in the cube's shape: 0, or a `Lesion`.
    lesions
        The types that were looked for. Of any other, the mask says nothing.
    surfaces
        (B-scan, 2, A-scan) rows of the ILM and of Bruch's membrane; NaN where unknown.
    unreadable
        The B-scans that look upside down, very poor, or not like a retina.
    """

    mask: Mask
    lesions: tuple[Lesion, ...] = tuple(Lesion)
    surfaces: Floats | None = None
    unreadable: tuple[int, ...] = ()
