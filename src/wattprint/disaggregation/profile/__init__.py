"""What is learnt or told of one home, and applying it."""
