"""From heatmap to seed to level set."""
