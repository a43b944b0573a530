"""Plan the runs of a comparison or a sweep, split the data, execute, score, and test for ties."""
