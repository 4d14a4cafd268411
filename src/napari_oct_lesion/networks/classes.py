"""What a segmenter's output channels stand for. Importable without torch."""

from collections.abc import Iterable
from typing import Literal

from napari_oct_lesion.cube import Lesion

LesionName = Literal["IRF", "SRF", "PED", "CNV"]
ClassName = Literal[LesionName, "vitreous", "retina", "choroid", "foreign"]
"""The choroid stands for all below Bruch's membrane; "foreign" is no readable retina."""

REGIONS: tuple[ClassName, ...] = ("vitreous", "retina", "choroid")


def lesions_among(classes: Iterable[str]) -> tuple[Lesion, ...]:
    """The lesion types. In a model's classes they come first."""
    return tuple(Lesion[name] for name in classes if name in Lesion.__members__)
