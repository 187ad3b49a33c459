"""Steps in a power series, and their pairing into runs."""
