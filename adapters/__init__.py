"""The built-in models, one family a file."""
