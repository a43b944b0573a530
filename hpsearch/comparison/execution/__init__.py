"""This package runs tasks on shared data, serially, in local processes or on Dask, and stores the results."""
