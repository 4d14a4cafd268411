"""The paper's two settings, importable without numba."""

DEFAULT_THRESHOLD = 0.6
DEFAULT_ITERATIONS = 300
