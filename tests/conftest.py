import optuna
from hypothesis import settings

settings.register_profile("quick", max_examples=10, derandomize=True, deadline=None, database=None)
settings.load_profile("quick")
optuna.logging.set_verbosity(optuna.logging.WARNING)
