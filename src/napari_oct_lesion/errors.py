"""The errors that a user is meant to read."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path


class InputError(Exception):
    """Something the user gave cannot be used. The message is one sentence: what, and why."""


@contextmanager
def reading(path: Path, kind: str) -> Iterator[None]:
    """Turn whatever a decoding library raises into one sentence that names the file."""
    try:
        yield
    except (InputError, MemoryError):
        raise
    except Exception as error:  # Decoders raise nearly every type on damaged files.
        raise InputError(f"{path} cannot be read as {kind} ({cause_of(error)}).") from error


def cause_of(error: BaseException) -> str:
    """An error's reason, on one line."""
    text = error.strerror if isinstance(error, OSError) and error.strerror else str(error)
    return text.strip().partition("\n")[0].rstrip(".") or type(error).__name__
