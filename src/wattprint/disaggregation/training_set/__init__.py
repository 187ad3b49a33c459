"""From sub-metered homes to training batches."""
