"""What a fitted model tells: which inputs matter, how, and whether the others can go."""
