"""Judging masks against graders, and models by cross-validation."""
