"""Finding a model that takes its rows from somewhere else."""
