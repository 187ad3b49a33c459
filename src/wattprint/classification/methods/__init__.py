"""The ways to learn classes of curves. Each is one module, and one entry in ``table``."""
