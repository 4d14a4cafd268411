"""What is always in sight: case, eye, spacing, volumes, and whether all is saved."""

from qtpy.QtCore import Qt
from qtpy.QtWidgets import QWidget
from superqt import QElidingLabel

from napari_oct_lesion.cube import Lesion
from napari_oct_lesion.measure.volume import nanolitres, why_no_volume
from napari_oct_lesion.review.session import Review
from napari_oct_lesion.ui.controls import ALERT_STYLE, column, row, set_tip, text
from napari_oct_lesion.ui.workbench import Workbench

EYE_NAMES = {"OD": "OD (right)", "OS": "OS (left)", None: "Eye unknown"}


def volume_words(review: Review) -> str:
    if waiting := len(review.without_outline):
        return f"No volume yet: {waiting} B-scans have no outline"
    if reason := why_no_volume(review.cube):
        return f"No volume: {reason}"
    voxels = {lesion: review.voxels(lesion) for lesion in (Lesion.SRF, *Lesion)}
    volumes = {lesion: nanolitres(review.cube, count) or 0 for lesion, count in voxels.items()}
    return " · ".join(
        f"{lesion.name} {'<0.1' if 0 < volume < 0.05 else f'{volume:.1f}'} nL"
        for lesion, volume in volumes.items()
        if volume or lesion == Lesion.SRF
    )


class Header(QWidget):
    def __init__(self, bench: Workbench) -> None:
        super().__init__()
        self._bench = bench
        self.name = QElidingLabel()
        self.name.setTextFormat(Qt.TextFormat.PlainText)
        self.name.setElideMode(Qt.TextElideMode.ElideMiddle)
        self.facts, self.volume, self.saved, self.alert = text(), text(), text(wrap=False), text()
        self.name.setStyleSheet("font-weight: bold")
        self.volume.setStyleSheet("font-weight: bold")
        self.alert.setStyleSheet(ALERT_STYLE)
        self.alert.hide()
        title = row(self.name, self.saved)
        title.setStretch(0, 1)
        self.approved = text(wrap=False)
        numbers = row(self.volume, self.approved)
        numbers.setStretch(0, 1)
        column(title, self.facts, numbers, self.alert, parent=self)
        for signal in (bench.case_opened, bench.facts_changed, bench.bscans_changed):
            signal.connect(self._refresh)
        self._refresh()

    def show_saving(self) -> None:
        autosave = self._bench.review.autosave if self._bench.has_case else None
        error = autosave.error if autosave else None
        state = "Not saved" if error else "Saved" if autosave and autosave.is_saved else "Saving…"
        self.saved.setText(state if autosave else "")
        self.alert.setVisible(bool(error))
        if error:
            self.alert.setText(
                f"{error} Your edits are kept in memory; saving is tried again every second."
            )

    def _refresh(self, *_: object) -> None:
        if not self._bench.has_case:
            self.name.setText("No scan is open")
            self.facts.setText("Open a scan, a folder or the sample below.")
            self.volume.setText("")
            self.approved.setText("")
            return
        review = self._bench.review
        cube, record = review.cube, review.record
        spacing = " \u00d7 ".join(f"{step:.4g}" for step in cube.spacing or ())
        self.name.setText(" · ".join(filter(None, [record.name, record.patient])))
        self.facts.setText(
            f"{EYE_NAMES[cube.eye]} · {f'{spacing} µm' if spacing else 'Spacing unknown'}"
        )
        origins = (
            f"Eye: {cube.eye_origin or 'unknown'}\nSpacing: {cube.spacing_origin or 'unknown'}"
        )
        set_tip(self.facts, f"{origins}\n{cube.source}")
        self.volume.setText(volume_words(review))
        self.approved.setText(f"{record.approved} of {len(review.mask)} approved")
