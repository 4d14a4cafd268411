"""The system's dialogs. Each gives None, or nothing, if the user backs out."""

from collections.abc import Collection, Mapping
from pathlib import Path
from typing import TypeVar

from qtpy.QtCore import Qt, QUrl
from qtpy.QtGui import QDesktopServices
from qtpy.QtWidgets import (
    QComboBox,
    QDialog,
    QDialogButtonBox,
    QFileDialog,
    QFormLayout,
    QLabel,
    QListWidget,
    QMessageBox,
    QWidget,
)

from napari_oct_lesion.cube import LESION_NAMES, Lesion

T = TypeVar("T")


def ask_files(parent: QWidget, title: str, kinds: str) -> list[Path]:
    return [Path(name) for name in QFileDialog.getOpenFileNames(parent, title, "", kinds)[0]]


def ask_folder(parent: QWidget, title: str) -> Path | None:
    name = QFileDialog.getExistingDirectory(parent, title)
    return Path(name) if name else None


def ask_choice(parent: QWidget, question: str, options: Mapping[T, str], several: bool) -> list[T]:
    """Nothing is chosen beforehand."""
    choices = QListWidget()
    choices.addItems(list(options.values()))
    if several:
        choices.setSelectionMode(QListWidget.SelectionMode.MultiSelection)
    dialog = _dialog(parent, question, {"": choices})
    accepted = dialog.exec()
    keys = list(options)
    return [keys[n] for n in sorted(index.row() for index in choices.selectedIndexes()) if accepted]


def ask_values(parent: QWidget, present: Collection[int]) -> dict[int, Lesion | None] | None:
    """Which lesion type each label value of a mask stands for."""
    standard = set(present) <= set(Lesion) and set(present) != {1}
    lists = {value: QComboBox() for value in sorted(present)}
    for value, choices in lists.items():
        for lesion, name in LESION_NAMES.items():
            choices.addItem(f"{lesion.name}: {name}", int(lesion))
        choices.addItem("Not a lesion", 0)
        choices.setCurrentIndex(choices.findData(value) if standard else -1)
    question = "What does each label value stand for?"
    dialog = _dialog(parent, question, {f"Value {value}": one for value, one in lists.items()})
    while dialog.exec():
        if all(choices.currentIndex() >= 0 for choices in lists.values()):
            return {
                v: Lesion(c.currentData()) if c.currentData() else None for v, c in lists.items()
            }
    return None


def _dialog(parent: QWidget, question: str, fields: Mapping[str, QWidget]) -> QDialog:
    dialog, words = QDialog(parent), QLabel(question)
    dialog.setWindowTitle("OCT Lesion")
    dialog.setMinimumWidth(420)
    words.setTextFormat(Qt.TextFormat.PlainText)
    words.setWordWrap(True)
    kinds = QDialogButtonBox.StandardButton
    buttons, layout = QDialogButtonBox(kinds.Ok | kinds.Cancel), QFormLayout(dialog)
    buttons.accepted.connect(dialog.accept)
    buttons.rejected.connect(dialog.reject)
    layout.addRow(words)
    for name, field in fields.items():
        layout.addRow(name, field)
    layout.addRow(buttons)
    return dialog


def show_folder(folder: Path) -> None:
    QDesktopServices.openUrl(QUrl.fromLocalFile(str(folder)))


def confirm(parent: QWidget, question: str) -> bool:
    box = QMessageBox(QMessageBox.Icon.Warning, "OCT Lesion", question, parent=parent)
    box.setTextFormat(Qt.TextFormat.PlainText)
    box.setStandardButtons(QMessageBox.StandardButton.Yes | QMessageBox.StandardButton.No)
    box.setDefaultButton(QMessageBox.StandardButton.No)
    return bool(box.exec() == QMessageBox.StandardButton.Yes)
