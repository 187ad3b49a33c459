"""Live readings in, Home Assistant sensors out."""
