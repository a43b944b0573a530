"""The report turns tables and fitted models into figures and one HTML page."""
