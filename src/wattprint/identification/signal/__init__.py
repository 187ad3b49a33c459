"""From samples of voltage and current to cycles, signatures, features and images."""
