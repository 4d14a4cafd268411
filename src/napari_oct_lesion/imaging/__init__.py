"""Image processing on single B-scans, without torch."""
