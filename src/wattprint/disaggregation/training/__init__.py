"""Making a model from users' data, and scoring models: train, teach and evaluate."""
