"""The parts of the `high_dimensional` study."""
