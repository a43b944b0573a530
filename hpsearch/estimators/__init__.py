"""`GPRegressor`, the face that scikit-learn's users know, and its presets."""
