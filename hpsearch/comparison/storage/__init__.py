"""A finished comparison is kept in its database, where hpsearch and the dashboard can read it."""
