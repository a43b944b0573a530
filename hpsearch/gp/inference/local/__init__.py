"""The local GP: exact GPs on the rows near a point, all with the same parameters."""
