"""Voltage and current in, switching events and their causes out."""
