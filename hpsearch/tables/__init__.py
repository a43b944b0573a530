"""Users' tables: reading files as people save them, checking them, and splitting their rows."""
