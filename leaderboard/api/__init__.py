"""The Python interface, one file a verb. The command line is a thin layer over it."""
