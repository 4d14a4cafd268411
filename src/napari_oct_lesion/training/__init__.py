"""Training: examples, augmentation, losses, and one loop for every network."""
