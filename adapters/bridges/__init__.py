"""Any model of another library, by its name."""
