"""From bytes to named columns of stamps and numbers."""
