"""The napari panel. Only this package imports Qt and napari."""
