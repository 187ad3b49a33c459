"""Training, teaching and scoring disaggregators."""
