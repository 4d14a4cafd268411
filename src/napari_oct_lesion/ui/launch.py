"""Starting napari with the panel docked."""

import gc
from pathlib import Path

import napari
from qtpy.QtWidgets import QDockWidget

from napari_oct_lesion.ui.panel import Panel

PLUGIN, WIDGET = "napari-oct-lesion", "Review"


def dock_panel(viewer: napari.Viewer) -> Panel:
    """The same panel as the Plugins menu gives."""
    panel: Panel = viewer.window.add_plugin_dock_widget(PLUGIN, WIDGET)[1]
    return panel


def dock_beside_scan(viewer: napari.Viewer) -> Panel:
    panel = dock_panel(viewer)
    if window := panel.window():  # The scan needs the room; the Window menu brings them back.
        for name in ("layer controls", "layer list"):
            if dock := window.findChild(QDockWidget, name):
                dock.hide()
    gc.freeze()  # Or each full garbage collection walks all of napari, and the window stutters.
    return panel


def open_window() -> tuple[napari.Viewer, Panel]:
    viewer = napari.Viewer(title="OCT Lesion")
    return viewer, dock_beside_scan(viewer)


def launch(path: Path | None) -> None:
    _, panel = open_window()
    panel.open(path)
    if window := panel.window():
        window.showMaximized()
    napari.run()
