"""Many cubes in one run: on this computer, or on a dask cluster."""
