"""What a method learns from: sub-metered homes, their runs, and windows drawn from them."""
