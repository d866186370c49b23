"""Suite files, the defaults for bare data, folds, and the plan of a run."""
