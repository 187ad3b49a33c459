"""What each method sees of the meter."""
