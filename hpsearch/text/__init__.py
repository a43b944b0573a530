"""Names, units, counts and URLs, as users type them and as messages show them."""
