"""Pages and result files."""
