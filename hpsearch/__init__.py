"""Tune Gaussian-process surrogates, and compare objectives and samplers on cost and accuracy."""

import lazy_loader

# The names in `__init__.pyi` are imported on first use: scikit-learn alone takes over a second to load.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
