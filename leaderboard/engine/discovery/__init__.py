"""Finding models by name, and hashing their code."""
