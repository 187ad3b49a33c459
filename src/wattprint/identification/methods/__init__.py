"""The identification methods, and their table."""
