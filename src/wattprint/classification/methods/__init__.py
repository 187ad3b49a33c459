"""The classification methods, and their table."""
