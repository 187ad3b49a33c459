"""Feature selection and classifiers that follow scikit-learn's estimator contract."""
