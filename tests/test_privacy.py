"""Nothing reaches for the network. strace also sees what compiled libraries and children do."""

import os
import shutil
import subprocess
import sys

import pytest

# ONNX Runtime's telemetry starts to send some seconds after its first use.
LINGER = "; import time; time.sleep(12)"
WINDOW = """
from qtpy.QtTest import QTest
from napari_oct_lesion.ui.launch import open_window
viewer, panel = open_window()
panel.open(None)
while "nL" not in panel.header.volume.text():
    QTest.qWait(100)
QTest.qWait(12_000)
viewer.close()
"""


@pytest.fixture
def traced(tmp_path):
    """Runs code, and gives its output and its calls to network addresses."""
    log = tmp_path / "calls"
    strace = ["strace", "-f", "--seccomp-bpf", "-e", "trace=connect,sendto,sendmsg", "-o", log]
    if not shutil.which("strace") or subprocess.run([*strace, "true"]).returncode:
        pytest.skip("strace does not run here")
    # Libraries may keep quiet on a build server, or once an earlier test has told them to.
    environment = {k: v for k, v in os.environ.items() if k != "CI" and not k.startswith("ORT_")}
    environment["PYTHONPATH"] = os.pathsep.join(sys.path)

    def run(code):
        command = [*strace, sys.executable, "-c", code, tmp_path]
        done = subprocess.run(command, env=environment, capture_output=True, text=True, timeout=300)
        assert done.returncode == 0, done.stderr
        said = done.stdout + done.stderr
        return said, [line for line in log.read_text().splitlines() if "AF_INET" in line]

    return run


def test_a_connection_would_be_seen(traced):
    code = "import socket as s; own = s.create_server(('127.0.0.1', 0)); "
    assert traced(code + "s.create_connection(own.getsockname())")[1]


def test_a_days_work_is_offline_and_names_no_patient(traced, tmp_path, write_cube):
    write_cube(tmp_path / "Doe.tif", shape=(4, 192, 64))
    said, calls = traced("import sys, victims; victims.a_day(sys.argv[1])" + LINGER)
    assert calls == []
    [model] = tmp_path.glob("study/models/*.safetensors")
    for word in ("Doe", "P-0042"):
        assert word not in said
        assert word.encode() not in model.read_bytes()[:20000]


def test_the_window_and_its_worker_are_offline(traced):
    assert traced(WINDOW)[1] == []
