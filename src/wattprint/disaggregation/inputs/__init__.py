"""The meter and the appliances, checked and made fit for a model."""
