"""Step 4: look at the lesion in 3D, and export."""

from pathlib import Path

from qtpy.QtWidgets import QWidget

from napari_oct_lesion.errors import InputError
from napari_oct_lesion.export import TABLE_NAME
from napari_oct_lesion.measure.volume import why_no_volume
from napari_oct_lesion.review import tasks
from napari_oct_lesion.review.results import export_case, require_outlines
from napari_oct_lesion.ui import dialogs
from napari_oct_lesion.ui.controls import button, column, group, row, text
from napari_oct_lesion.ui.scene import Scene
from napari_oct_lesion.ui.workbench import Workbench


class ExportTab(QWidget):
    def __init__(self, bench: Workbench) -> None:
        super().__init__()
        self._bench = bench
        self.scene = Scene(bench)
        column(
            group(
                "3D",
                row(
                    button(
                        bench,
                        "3D on / off",
                        "Shows the lesions over the pigment epithelium.",
                        self.scene.toggle,
                        "G",
                    ),
                    button(
                        bench,
                        "Save surface…",
                        "Saves the lesions' surfaces in mm, as PLY or STL.",
                        self._save_surface,
                    ),
                ),
            ),
            group(
                "Export",
                button(
                    bench,
                    "Export mask and volume…",
                    f"Writes this case's mask as a TIFF, and its row in {TABLE_NAME}.",
                    self._export,
                ),
                text("Export several cases to one folder to collect their volumes in one table."),
            ),
            text("Research software, not a medical device."),
            parent=self,
        ).addStretch()

    def _export(self) -> None:
        bench, review = self._bench, self._bench.review
        review.absorb_painting()
        require_outlines(review.cube, review.bscans)
        if (folder := dialogs.ask_folder(self, "Choose a folder for the results")) is None:
            return
        cube, bscans, record = review.cube, list(review.bscans), review.record

        def done(path: Path) -> None:
            reason = why_no_volume(cube)
            note = f" The volume is left empty: {reason}." if reason else ""
            bench.say(f"Wrote {path.name} and {TABLE_NAME} in {folder}.{note}")

        key = f"export {review.case.folder}"  # The next case's export must not cancel this one.
        bench.jobs.start(
            key, lambda job: export_case(folder, cube, bscans, record), done, "Exporting"
        )

    def _save_surface(self) -> None:
        bench, review = self._bench, self._bench.review
        cube = review.cube
        require_outlines(cube, review.bscans)
        if (reason := why_no_volume(cube)) or cube.spacing is None:
            raise InputError(f"There is no surface in mm: {reason}.")
        kinds = "Surfaces (*.ply *.stl)"
        if path := dialogs.ask_new_file(self, "Save the surface", f"{cube.name}.ply", kinds):
            arguments = path, [bscan.patch for bscan in review.bscans], cube.spacing
            bench.jobs.start(
                f"save {path}",
                lambda job: bench.worker.call(tasks.save_surfaces, *arguments),
                lambda _: bench.say(f"Wrote {path}."),
                "Saving the surface",
            )
