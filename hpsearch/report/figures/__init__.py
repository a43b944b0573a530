"""Each module draws one family of figures, and `hpsearch.plots` gathers them."""
