"""One module for each family of figures; `hpsearch.plots` gathers them."""
