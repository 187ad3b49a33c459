"""Voltage and current waveforms, one module a kind of file."""
