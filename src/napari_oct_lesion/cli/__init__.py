"""The `oct-lesion` command: thin shells that import the heavy parts only when they run."""
