"""Comparing masks with a reference."""
