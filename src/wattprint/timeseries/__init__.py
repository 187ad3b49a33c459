"""Intervals, gaps, resampling, edges and their pairing. Nothing here reads a file."""
