"""Users' tables, read and checked, and synthetic problems."""
