"""From a file as people save it to typed columns: records, then layout, then rows, then values."""
