"""The system's dialogs. Each gives None, or nothing, if the user backs out."""

from pathlib import Path

from qtpy.QtCore import Qt
from qtpy.QtWidgets import QFileDialog, QMessageBox, QWidget


def ask_files(parent: QWidget, title: str, kinds: str) -> list[Path]:
    return [Path(name) for name in QFileDialog.getOpenFileNames(parent, title, "", kinds)[0]]


def ask_folder(parent: QWidget, title: str) -> Path | None:
    name = QFileDialog.getExistingDirectory(parent, title)
    return Path(name) if name else None


def ask_new_file(parent: QWidget, title: str, suggestion: str, kinds: str) -> Path | None:
    """The dialog itself asks before a file is replaced."""
    name = QFileDialog.getSaveFileName(parent, title, suggestion, kinds)[0]
    return Path(name) if name else None


def confirm(parent: QWidget, question: str) -> bool:
    box = QMessageBox(QMessageBox.Icon.Warning, "OCT Lesion", question, parent=parent)
    box.setTextFormat(Qt.TextFormat.PlainText)
    box.setStandardButtons(QMessageBox.StandardButton.Yes | QMessageBox.StandardButton.No)
    box.setDefaultButton(QMessageBox.StandardButton.No)
    return bool(box.exec() == QMessageBox.StandardButton.Yes)
