"""Files and sources, read into validated series."""
