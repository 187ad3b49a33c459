"""Public data sets in the layouts that their makers publish, one module a layout."""
