"""Run tasks on shared data, here, in local processes or on Dask, and store what they find."""
