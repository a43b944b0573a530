"""The model file: an explicit schema of options, columns, rows and named values, in one archive."""
