"""One file per network. Each takes frames of shape (batch, 1, depth, A-scan)."""
