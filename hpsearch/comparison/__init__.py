"""A comparison or a sweep plans its runs, executes and scores them, and stores what they found."""
