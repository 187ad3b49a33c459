"""The identifying networks, how they train, and what guides and explains them."""
