"""Where to evaluate next: rules that score a point, and the search for the point that scores highest.

The function is a loss to minimise, and a score is to be maximised. Searches work in the unit cube.
"""
