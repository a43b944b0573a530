"""Tables and models in, figures and one HTML page out."""
