"""A study on disk: cases, masks, labels, status and provenance. See docs/formats.md."""
