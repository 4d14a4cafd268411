"""One case as it is exported."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

from napari_oct_lesion.analysis import Analysis
from napari_oct_lesion.cube import Cube
from napari_oct_lesion.measure.measurements import Measurements, measure_cube


@dataclass(frozen=True)
class Provenance:
    """What made a mask, and how much of it a person has seen."""

    made_by: str
    corrected: int = 0
    approved: int = 0
    reviewers: str = ""

    @property
    def is_reviewed(self) -> bool:
        return self.corrected + self.approved > 0


@dataclass(frozen=True, eq=False)
class Result:
    """`day` stands for the visit's date in an anonymous export: days since the patient's first."""

    cube: Cube
    analysis: Analysis
    provenance: Provenance
    fovea: tuple[float, float] | None = None
    day: int | None = None

    @cached_property
    def measurements(self) -> Measurements:
        return measure_cube(self.cube, self.analysis, self.fovea)

    @property
    def visit(self) -> str:
        if self.day is not None:
            return f"day {self.day}"
        return self.cube.visit.isoformat() if self.cube.visit else ""

    def anonymous(self, name: str, patient: str, day: int | None, made_by: str) -> Self:
        """Without any text that a person or a file has supplied."""
        gap = self.cube.incomplete and "the B-scans are not one evenly spaced series"
        cube = replace(
            self.cube, name=name, source=None, patient=patient, visit=None, incomplete=gap
        )
        provenance = replace(self.provenance, made_by=made_by, reviewers="")
        return replace(self, cube=cube, provenance=provenance, day=day)
