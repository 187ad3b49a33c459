"""Home Assistant's database: its rows, its settings, and the power that they come to."""
