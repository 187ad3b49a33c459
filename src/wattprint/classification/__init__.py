"""Daily load curves in, customers' types out."""
