"""Files in, pandas objects out. Nothing here knows a model."""
