"""Make the guide's pictures from the sample cube. It needs a screen of 1366 x 768 or more.

xvfb-run -a -s "-screen 0 1366x768x24" python docs/screenshots.py
"""

import os
import tempfile
from pathlib import Path

from PIL import Image
from qtpy.QtTest import QTest
from qtpy.QtWidgets import QAbstractButton

from napari_oct_lesion.ui.launch import open_window


def main() -> None:
    viewer, panel = open_window()
    panel.window().setGeometry(0, 0, 1366, 700)
    panel.bench.reviewer = "Reviewer"
    panel.open_tab.form.reviewer.setText("Reviewer")

    def press(*names: str) -> None:
        for name in names:
            panel.findChild(QAbstractButton, name).click()

    def picture(name: str) -> None:
        QTest.qWait(300)
        while not panel.bench.jobs.is_idle:
            QTest.qWait(100)
        QTest.qWait(1500)
        window = Image.fromarray(viewer.screenshot(canvas_only=False, flash=False)).convert("RGB")
        path = Path(__file__).with_name("images") / f"{name}.png"
        window.save(path, optimize=True)

    panel.open(None)
    picture("open")
    panel.tabs.setCurrentIndex(1)
    panel.bench.layers.go_to(13)
    press("Locate")
    picture("find")
    panel.tabs.setCurrentIndex(2)
    press("Approve and next", "Approve and next", "Approve and next", "Add pocket")
    picture("correct")
    panel.tabs.setCurrentIndex(3)
    picture("measure")
    press("3D")
    picture("3d")
    press("3D")
    panel.tabs.setCurrentIndex(4)
    picture("export")
    panel.tabs.setCurrentIndex(5)
    press("Train")
    picture("train")
    viewer.close()


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as home:
        os.environ["OCT_LESION_HOME"] = home
        main()
