"""Linear models and trees, on windows and tables of features."""
