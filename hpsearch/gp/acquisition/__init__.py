"""Where to evaluate next: rules that score a point, and the search for the point that scores highest.

Throughout, the function is a loss to minimise, a score is to be maximised, and points lie in the unit cube.
"""
