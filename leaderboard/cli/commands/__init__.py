"""Each command: its options, one call of the Python interface, and a view of the answer."""
