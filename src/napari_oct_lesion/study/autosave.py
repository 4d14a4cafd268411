"""Saving a case on a thread of its own, so that the window never waits for the disk."""

import threading
from collections.abc import Callable, Hashable

from napari_oct_lesion.errors import InputError

RETRY_SECONDS = 1.0


class Autosave:
    """Runs writes as soon as it can. A newer write with the same key replaces a waiting one.

    A write that fails stays in memory and is tried again, and `error` says why.
    """

    def __init__(self) -> None:
        self.error: str | None = None
        self._waiting: dict[Hashable, tuple[bool, Callable[[], None]]] = {}
        self._changed = threading.Condition()
        self._thread: threading.Thread | None = None

    @property
    def is_saved(self) -> bool:
        return not self._waiting

    def put(self, key: Hashable, write: Callable[[], None], urgent: bool = True) -> None:
        """Urgent writes are the user's edits; they pass a cube's worth of automatic results."""
        with self._changed:
            was_urgent = self._waiting.get(key, (False,))[0]
            self._waiting[key] = (urgent or was_urgent, write)
            if self._thread is None:
                # Not a daemon: the process outlives its window until the edits are on disk.
                self._thread = threading.Thread(target=self._work, name="autosave", daemon=False)
                self._thread.start()

    def flush(self) -> None:
        """Wait until all is saved, or raise the reason why it cannot be."""
        with self._changed:
            self.error = None
            self._changed.notify_all()
            self._changed.wait_for(lambda: self.is_saved or self.error)
            if self.error:
                raise InputError(self.error)

    def _work(self) -> None:
        while True:
            with self._changed:
                if not self._waiting or (self.error and not threading.main_thread().is_alive()):
                    self._thread = None
                    return
                key, entry = max(self._waiting.items(), key=lambda item: item[1][0])
            try:
                entry[1]()
            except Exception as error:
                with self._changed:
                    self.error = str(error)
                    self._waiting[key] = self._waiting.pop(key)  # Lets the other files go first.
                    self._changed.notify_all()
                    self._changed.wait(RETRY_SECONDS)
            else:
                with self._changed:
                    self.error = None
                    if self._waiting[key] is entry:
                        del self._waiting[key]
                    self._changed.notify_all()
