"""Running a function for each cube on an existing dask.distributed cluster."""

from collections import deque
from collections.abc import Callable, Iterator, Sequence
from typing import Any, TypeVar

from napari_oct_lesion.errors import InputError, cause_of

T = TypeVar("T")
_CONNECT_SECONDS = 10
_AHEAD_PER_THREAD = 4


def on_cluster(
    address: str, function: Callable[..., T], calls: Sequence[tuple[object, ...]]
) -> Iterator[T | str]:
    """Each call's result in order, or a message. Only a few wait at a time, so memory stays flat.

    The scheduler gives a dead worker's cubes to the others.
    """
    try:
        import distributed
    except ImportError as error:
        raise InputError(
            'A cluster needs dask: run pip install ".[cluster]" in the project.'
        ) from error
    dask: Any = distributed
    try:
        client = dask.Client(address, timeout=_CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise InputError(
            f"The scheduler at {address} cannot be reached ({cause_of(error)})."
        ) from error
    with client:
        unsent, sent = deque(calls), deque[Any]()
        for source, *_ in calls:
            while unsent and len(sent) < _AHEAD_PER_THREAD * max(
                sum(client.nthreads().values()), 1
            ):
                sent.append(client.submit(function, *unsent.popleft(), pure=False))
            try:
                yield sent.popleft().result()
            except dask.KilledWorker:
                yield f"{source} was not done: each worker that tried it died."
            except dask.client.FutureCancelledError as error:
                raise InputError(
                    f"The scheduler at {address} is gone; the same command resumes."
                ) from error
