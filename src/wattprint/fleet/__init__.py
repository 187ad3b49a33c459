"""Many meters at once, on Dask."""
