"""Readers of meter exports: a table and what its vendor is known to mean, made into power."""
