"""The cube seen from the front, with lesion thickness over it. A click goes to that B-scan."""

import numpy as np
from qtpy.QtCore import QPointF, Qt
from qtpy.QtGui import QColor, QImage, QMouseEvent, QPainter, QPaintEvent
from qtpy.QtWidgets import QWidget

from napari_oct_lesion.cube import Floats, Pixels
from napari_oct_lesion.review.doubt import heights
from napari_oct_lesion.ui.controls import set_tip
from napari_oct_lesion.ui.workbench import Workbench

SIDE = 124
_THIN, _THICK = np.array([[20, 90, 255], [170, 255, 255]], np.float32)


def projection(data: Pixels) -> Floats:
    """The mean over depth, from 0 to 255."""
    means = np.stack([bscan[::2].mean(axis=0, dtype=np.float32) for bscan in data])
    low, high = np.percentile(means, [0.5, 99.5])
    return np.asarray(np.clip((means - low) / max(high - low, 1e-6), 0, 1) * 200 + 30, np.float32)


class EnFace(QWidget):
    """B-scan 0 is at the top. The line is the B-scan on screen, and the tick the mouse on it."""

    def __init__(self, bench: Workbench) -> None:
        super().__init__()
        self._bench = bench
        self._projection: Floats | None = None
        self._image: QImage | None = None
        self._ascan: float | None = None
        self.setFixedSize(SIDE, SIDE)
        self.setCursor(Qt.CursorShape.CrossCursor)
        set_tip(
            self, "En-face view. The thicker the lesion, the lighter its blue. Click to go there."
        )
        bench.case_opened.connect(self._project)
        bench.bscans_changed.connect(self._outdated)
        bench.moved.connect(self._moved)
        bench.listen(bench.viewer.cursor.events.position, self._follow_mouse)

    def paintEvent(self, event: QPaintEvent | None) -> None:
        painter = QPainter(self)
        painter.fillRect(self.rect(), QColor("black"))
        if self._projection is None or not self._bench.has_case:
            return
        if self._image is None:
            self._image = self._draw(self._projection)
        painter.setRenderHint(QPainter.RenderHint.SmoothPixmapTransform)
        painter.drawImage(self.rect(), self._image)
        bscans, ascans = self._projection.shape
        y = (self._bench.position + 0.5) / bscans * SIDE
        painter.setPen(QColor("yellow"))
        painter.drawLine(QPointF(0, y), QPointF(SIDE, y))
        if self._ascan is not None:
            x = (self._ascan + 0.5) / ascans * SIDE
            painter.drawLine(QPointF(x, y - 5), QPointF(x, y + 5))

    def mousePressEvent(self, event: QMouseEvent | None) -> None:
        if event is not None and self._bench.has_case:
            share = event.position().y() / SIDE
            self._bench.layers.go_to(int(share * len(self._bench.review.mask)))

    mouseMoveEvent = mousePressEvent

    def _draw(self, grey: Floats) -> QImage:
        step = max(grey.shape[1] // (2 * SIDE), 1)
        thickness = heights(self._bench.review.bscans, grey.shape[1])[:, ::step, None]
        colour = _THIN + (_THICK - _THIN) * thickness / max(float(thickness.max()), 1)
        grey = grey[:, ::step, None]
        pixels = np.where(thickness > 0, 0.25 * grey + 0.75 * colour, grey).astype(
            np.uint8, order="C"
        )
        rows, columns, _ = pixels.shape
        return QImage(
            pixels.tobytes(), columns, rows, 3 * columns, QImage.Format.Format_RGB888
        ).copy()

    def _project(self) -> None:
        self._projected(None)
        if self._bench.has_case:
            data = self._bench.review.cube.data
            self._bench.jobs.start("projection", lambda job: projection(data), self._projected)

    def _projected(self, grey: Floats | None) -> None:
        self._projection = grey
        self._outdated()

    def _outdated(self, *_: object) -> None:
        self._image = None
        self.update()

    def _moved(self, *_: object) -> None:
        self.update()

    def _follow_mouse(self) -> None:
        if self._bench.has_case and self._bench.layers.flat:
            self._ascan = self._bench.viewer.cursor.position[-1] / self._bench.layers.scan.scale[-1]
            self.update()
