"""From a file or a DataFrame to validated series."""
