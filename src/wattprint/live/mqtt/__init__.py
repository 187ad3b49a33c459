"""A meter heard, and its sensors published, through an MQTT broker."""
