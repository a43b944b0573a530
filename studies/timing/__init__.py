"""What the speed studies time."""
