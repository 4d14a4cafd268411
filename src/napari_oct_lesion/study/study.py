"""A folder of cases and models."""

import os
from dataclasses import dataclass
from pathlib import Path
from typing import Self

import platformdirs
from natsort import natsorted

from napari_oct_lesion.cube import Cube
from napari_oct_lesion.errors import InputError, reading
from napari_oct_lesion.files import refuse_links, set_aside
from napari_oct_lesion.inference.description import BUNDLED, BUNDLED_MPB_CNN
from napari_oct_lesion.networks.names import Role
from napari_oct_lesion.records import Record, read_record, write_record
from napari_oct_lesion.study.case import Case, CaseRecord

_RECORD_NAME = "study.json"


def home() -> Path:
    """Where the tool keeps the cases that belong to no study of the user's."""
    return Path(
        os.environ.get("OCT_LESION_HOME") or platformdirs.user_data_dir("napari-oct-lesion")
    )


class StudyRecord(Record, frozen=True):
    """The models in use are files in `models/`; None stands for the bundled one."""

    last_case: str | None = None
    segmenter: str | None = None
    locator: str | None = None


@dataclass(frozen=True)
class Study:
    """The cases are the folders in `cases/`. There is no list for two windows to fight over."""

    folder: Path

    @staticmethod
    def exists_at(folder: Path) -> bool:
        return (folder / _RECORD_NAME).is_file()

    @classmethod
    def at(cls, folder: Path) -> Self:
        """The study in a folder. In a new or empty folder, a new one."""
        study = cls(folder.resolve())
        if not cls.exists_at(folder):
            with reading(folder, "a folder"):
                used = folder.exists() and any(not p.name.startswith(".") for p in folder.iterdir())
            if used:
                raise InputError(f"{folder} is not a study; a new study needs an empty folder.")
            write_record(StudyRecord(), folder / _RECORD_NAME)
        refuse_links([*folder.glob("*"), *study.models_folder.glob("*")])
        try:
            study.read_record()
        except InputError as error:  # It holds only the last case and the choice of models.
            set_aside(folder / _RECORD_NAME, folder, error)
            write_record(StudyRecord(), folder / _RECORD_NAME)
        return study

    @classmethod
    def default(cls) -> Self:
        return cls.at(home() / "My scans")

    def read_record(self) -> StudyRecord:
        return read_record(StudyRecord, self.folder / _RECORD_NAME)

    def update(self, **changes: str | None) -> None:
        write_record(self.read_record().model_copy(update=changes), self.folder / _RECORD_NAME)

    def cases(self) -> dict[Case, CaseRecord | InputError]:
        """Every case in worklist order. A damaged one does not hide the others."""
        records: dict[Case, CaseRecord | InputError] = {}
        for path in self.folder.glob("cases/*/case.json"):
            try:
                records[Case(path.parent)] = Case(path.parent).read_record()
            except InputError as error:
                records[Case(path.parent)] = error
        order = natsorted(records, key=lambda case: (getattr(records[case], "name", ""), str(case)))
        return {case: records[case] for case in order}

    def records(self) -> dict[Case, CaseRecord]:
        """For work that must not quietly leave out a damaged case."""
        records = {}
        for case, record in self.cases().items():
            if isinstance(record, InputError):
                raise record
            records[case] = record
        return records

    def case_of(self, cube: Cube) -> Case:
        return Case(self.folder / "cases" / cube.checksum[:16])

    def add(self, cube: Cube) -> Case:
        """The case of this scan. One that is known by its pixels is found again, not doubled."""
        assert cube.source is not None
        case = self.case_of(cube)
        fields = case.source_fields(cube.source) | {"name": cube.name, "eye_in_source": cube.eye}
        if case.exists() and case.read_record().source == fields["source"]:
            return case
        try:
            lock = case.lock()
        except InputError:
            if case.exists():  # It is open, so its scan has been found.
                return case
            raise
        try:
            new: dict[str, object] = {"checksum": cube.checksum, "shape": cube.data.shape}
            new |= {"patient": cube.patient, "visit": cube.visit}
            known = case.read_record().model_dump() if case.exists() else new
            case.write_record(CaseRecord.model_validate(known | fields))
        finally:
            lock.release()
        return case

    def cases_from(self, source: Path) -> list[Case]:
        """More than one if the file's pixels have changed since it was first added."""
        records = self.cases().items()
        return [case for case, r in records if getattr(r, "source", None) == str(source.resolve())]

    @property
    def models_folder(self) -> Path:
        return self.folder / "models"

    def model_in_use(self, role: Role) -> Path:
        name = getattr(self.read_record(), role)
        if name == BUNDLED_MPB_CNN.name:
            return BUNDLED_MPB_CNN
        return self.models_folder / Path(name).name if name else BUNDLED[role]
