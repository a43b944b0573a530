"""What the data check looks for: columns that are no inputs, codes for missing, and doubtful rows."""
