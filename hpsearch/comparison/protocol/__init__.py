"""The protocol says what a comparison runs: its table, splits and methods, and how each run is scored."""
