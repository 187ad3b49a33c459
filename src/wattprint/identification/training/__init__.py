"""Training identifiers, and scoring them."""
