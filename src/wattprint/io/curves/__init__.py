"""Readers of daily load curves: a row a day, or a row a reading."""
