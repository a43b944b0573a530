"""Studies in Optuna's own tables, on SQLite or PostgreSQL, written and read in bulk."""
