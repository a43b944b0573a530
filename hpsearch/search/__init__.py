"""An objective and a sampler become an Optuna study: samplers, cost and storage."""
