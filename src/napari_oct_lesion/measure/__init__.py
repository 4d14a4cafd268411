"""Numbers and surfaces from masks."""
