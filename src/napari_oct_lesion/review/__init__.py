"""What a reviewer does to a case. Nothing here imports Qt."""
