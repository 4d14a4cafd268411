"""What the timing benchmarks share."""

import subprocess
import sys
import time
from collections.abc import Callable

import numpy as np

SHAPES = ((19, 496, 768), (200, 1024, 200), (128, 1024, 512))
# The child reports its own peak: a parent's count would include what it had before the fork.
_COMMAND = """
import atexit, pathlib, sys
from napari_oct_lesion.cli.app import main
status = pathlib.Path("/proc/self/status")
atexit.register(lambda: print(status.read_text().split("VmHWM:")[1].split()[0]))
main()
"""


def seconds(work: Callable[[], object], repeats: int = 3) -> float:
    """The median, after a first call that compiles and fills caches."""
    work()
    times = []
    for _ in range(repeats):
        start = time.perf_counter()
        work()
        times.append(time.perf_counter() - start)
    return float(np.median(times))


def command(*arguments: object) -> float:
    """Run oct-lesion as a process of its own, on Linux. Returns its peak memory in GB."""
    words = [sys.executable, "-c", _COMMAND, *map(str, arguments)]
    return int(subprocess.run(words, check=True, capture_output=True).stdout.split()[-1]) / 1e6
