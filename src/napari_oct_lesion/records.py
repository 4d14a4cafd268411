"""Stored JSON records, each with a format version."""

from pathlib import Path
from typing import TypeVar

from pydantic import BaseModel, ValidationError

from napari_oct_lesion.errors import InputError, NewerFormat, reading
from napari_oct_lesion.files import replacing


class Record(BaseModel, frozen=True):
    """A subclass raises the default `format_version` when its meaning changes."""

    format_version: int = 1


R = TypeVar("R", bound=Record)


def read_record(kind: type[R], path: Path) -> R:
    with reading(path, "a record"):
        return parse_record(kind, path.read_bytes(), path)


def write_record(record: Record, path: Path) -> None:
    with replacing(path) as temporary:
        temporary.write_text(record.model_dump_json(indent=2), encoding="utf-8")


def parse_record(kind: type[R], text: str | bytes, path: Path) -> R:
    """Validate the text of a record that came from `path`. An older one gets today's defaults."""
    try:
        version = Record.model_validate_json(text).format_version
        current = kind.model_fields["format_version"].default
        if version > current:
            raise NewerFormat(
                f"{path} has format version {version}, which needs a newer napari-oct-lesion."
            )
        return kind.model_validate_json(text).model_copy(update={"format_version": current})
    except ValidationError as error:
        first = error.errors()[0]
        where = ".".join(map(str, first["loc"])) or "its text"
        raise InputError(f"{path} is damaged ({where}: {first['msg']}).") from error
