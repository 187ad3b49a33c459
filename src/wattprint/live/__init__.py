"""Live readings from MQTT in, Home Assistant sensors out."""
