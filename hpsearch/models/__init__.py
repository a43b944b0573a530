"""From a table and a `Spec` to a `FitResult`: `fit`, `evaluate` and `update`, and the model file.

Nothing here knows an estimator, or scikit-learn's conventions.
"""
