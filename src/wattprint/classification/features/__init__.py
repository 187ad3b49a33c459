"""What each method sees of a curve or a customer."""
