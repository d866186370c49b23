"""The rules of the comparison: suites, targets, folds and the adapter interface."""
